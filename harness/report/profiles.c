#include "report/profiles.h"

#include "base/memory.h"
#include "report/notes.h"
#include "results/published.h"
#include "results/result.h"
#include "worker/profile_log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS_A_CELL = 12 };

struct tally {
    const char *name;
    double calls, time_s;
};

/* Which of a profile's tallies a table has. */
struct selection {
    const char *lists[2];
    const char *phase; /* NULL for all */
    bool has_shares;
};

static bool is_in(const json_t *tally, const char *field, const char *wanted) {
    return !wanted || strcmp(json_get_text(tally, field, ""), wanted) == 0;
}

/* Over the tallies of that phase and name, either of which may be NULL for any. */
static double sum_of(const json_t *profile, const char *list, const char *phase, const char *name,
                     const char *field) {
    double sum = 0;
    size_t i;
    json_t *tally;
    json_array_foreach (json_object_get(profile, list), i, tally)
        if (is_in(tally, "phase", phase) && is_in(tally, "name", name))
            sum += json_get_number(tally, field);
    return sum;
}

static int by_time(const void *left, const void *right) {
    const struct tally *a = left, *b = right;
    ORDER_BY(b->time_s, a->time_s);
    return strcmp(a->name, b->name);
}

/* One for each name, the longest first. Release with free(). */
static struct tally *select_tallies(const json_t *profile, const struct selection *selection,
                                    size_t *count) {
    json_t *known = json_object(), *all = json_array(), *tally;
    for (size_t list = 0; list < 2 && selection->lists[list]; list++)
        json_array_extend(all, json_object_get(profile, selection->lists[list]));
    struct tally *tallies = memory_zeroed(json_array_size(all), sizeof *tallies);
    size_t i;
    json_array_foreach (all, i, tally) {
        if (!is_in(tally, "phase", selection->phase))
            continue;
        const char *name = json_get_text(tally, "name", "");
        struct tally *sum = &tallies[json_number_key(known, name)];
        *sum = (struct tally){name, sum->calls + json_get_number(tally, "calls"),
                              sum->time_s + fmax(0, json_get_number(tally, "time_s"))};
    }
    *count = json_object_size(known);
    json_decref(known);
    json_decref(all);
    qsort(tallies, *count, sizeof *tallies, by_time);
    return tallies;
}

static void add_tally(struct table *table, const struct view_entry *entry, struct tally tally,
                      double all_s, bool is_first) {
    view_add_named_row(table, entry, is_first);
    table_add_text(table, "%s", tally.name);
    table_add_fixed(table, tally.calls, 0, "");
    table_add_digits(table, 1e3 * tally.time_s, 3, "");
    table_add_digits(table, 1e6 * tally.time_s / tally.calls, 3, "");
    if (all_s > 0)
        table_add_fixed(table, 100 * tally.time_s / all_s, 1, "%");
}

static void add_tallies(struct table *table, const struct view_entry *entry,
                        const struct selection *selection) {
    size_t count;
    struct tally *tallies = select_tallies(cell_profile(entry->cell), selection, &count);
    struct tally rest = {"(the rest)", 0, 0};
    double all_s = 0;
    for (size_t i = 0; selection->has_shares && i < count; i++)
        all_s += tallies[i].time_s;
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_ROWS_A_CELL) {
            add_tally(table, entry, tallies[i], all_s, i == 0);
        } else {
            rest.calls += tallies[i].calls;
            rest.time_s += tallies[i].time_s;
        }
    }
    if (count > MOST_ROWS_A_CELL)
        add_tally(table, entry, rest, all_s, false);
    free(tallies);
}

static struct table tally_table(const struct view *view, const char *title, const char *heading,
                                struct selection selection, const char *note) {
    struct table table = table_create(title);
    view_add_name_columns(&table);
    table_add_column(&table, heading, TABLE_LEFT);
    table_add_columns(&table, ">Calls|>Total (ms)|>Mean (\u00b5s)|>Share");
    for (size_t i = 0; i < view->count; i++)
        add_tallies(&table, &view->entries[i], &selection);
    table_drop_empty_columns(&table);
    table_add_note(&table, "%s", note);
    notes_add_origins(&table, view);
    return table;
}

struct table profiles_gpu_table(const struct view *view) {
    return tally_table(view, "Profile analysis: on the GPU", "Kernel or copy",
                       (struct selection){{"kernels", "copies"}, "train", true},
                       "In training only. A share is of the sum of the cell's rows, some of which "
                       "may have run at the same time.");
}

struct table profiles_api_table(const struct view *view) {
    return tally_table(view, "Profile analysis: CUDA API calls", "Function",
                       (struct selection){{"api_calls"}, "train", true},
                       "In training only. A call that waits for the GPU has the wait in its time. "
                       "The harness calls cuCtxSynchronize before and after each epoch.");
}

struct table profiles_range_table(const struct view *view) {
    return tally_table(view, "Profile analysis: ranges", "Range",
                       (struct selection){{"ranges"}, NULL, false},
                       "A range's time includes that of the ranges inside it.");
}

static double timed_megabytes(const json_t *profile, const char *direction) {
    return (sum_of(profile, "copies", NULL, direction, "bytes") -
            sum_of(profile, "copies", "untimed", direction, "bytes")) /
           1e6;
}

static void add_summary(struct table *table, const struct view_entry *entry) {
    const json_t *profile = cell_profile(entry->cell);
    double train_s = json_get_number(profile, "train_s");
    double busy_s = json_get_number(profile, "gpu_busy_s");
    view_add_named_row(table, entry, false);
    table_add_digits(table, entry->train_s.median, 3, "");
    table_add_digits(table, train_s, 3, "");
    if (isnan(busy_s))
        return;
    table_add_fixed(table, 100 * busy_s / train_s, 1, "%");
    table_add_digits(table, sum_of(profile, "kernels", "train", NULL, "time_s"), 3, "");
    table_add_digits(table, sum_of(profile, "api_calls", "train", NULL, "time_s"), 3, "");
    table_add_digits(table, timed_megabytes(profile, PROFILE_TO_DEVICE), 3, "");
    table_add_digits(table, timed_megabytes(profile, PROFILE_TO_HOST), 3, "");
}

static void add_remarks(struct table *table, const struct view_entry *entry) {
    const json_t *profile = cell_profile(entry->cell);
    const struct published_version *version = published_for_variant(cell_variant(entry->cell));
    const char *error = json_get_text(profile, "error", NULL);
    double dropped = json_get_number(profile, "dropped_records");
    double unshown = json_get_number(profile, "events_not_in_timeline");
    char *label = cell_label(entry->cell, result_datasets(entry->result));
    if (error)
        table_add_note(table, "The profile of %s failed: %s.", label, error);
    if (dropped > 0)
        table_add_note(table, "%.0f records of %s were dropped, so its sums are too small.",
                       dropped, label);
    if (unshown > 0)
        table_add_note(table,
                       "The timeline of %s lacks %.0f of the later events. They are in the sums.",
                       label, unshown);
    if (version && version->profile && version->batch == entry->batch)
        table_add_note(table, "In the report's %s, %s.", version->version, version->profile);
    free(label);
}

struct table profiles_summary_table(const struct view *view) {
    struct table table = table_create("The profiled runs");
    view_add_name_columns(&table);
    table_add_columns(&table, ">Train (s)|>Profiled (s)|>GPU busy|>Kernels (s)|>API calls (s)|"
                              ">To device (MB)|>To host (MB)");
    table_add_note(&table, "A profile is one more run, which is in no timing. Profiled is that "
                           "run's train time.");
    bool on_gpu = false;
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        if (!json_is_object(cell_profile(entry->cell)))
            continue;
        add_summary(&table, entry);
        add_remarks(&table, entry);
        on_gpu |= !isnan(json_get_number(cell_profile(entry->cell), "gpu_busy_s"));
    }
    if (on_gpu)
        table_add_note(&table,
                       "GPU busy is the share of that time in which a kernel or a copy ran. "
                       "Kernels and calls are those of training. Bytes also count setup "
                       "and evaluation.");
    table_drop_empty_columns(&table);
    notes_add_origins(&table, view);
    return table;
}
