/* The tables of the cells that have a profile. */
#include "cell/paper.h"
#include "report/notes.h"
#include "worker/profile_log.h"

#include <math.h>

enum { MOST_ROWS_A_CELL = 12 };

/* Which of a profile's tallies are meant. NULL stands for any. */
struct selection {
    const char *lists, *phase, *name;
};

static bool is_selected(const struct tally *tally, struct selection selection) {
    return strstr(selection.lists, tally->list) &&
           (!selection.phase || strcmp(tally->phase, selection.phase) == 0) &&
           (!selection.name || strcmp(tally->name, selection.name) == 0);
}

static void add_to(struct tally *sum, const struct tally *tally) {
    sum->calls += tally->calls;
    sum->time_s += fmax(0, tally->time_s);
    sum->bytes += tally->bytes;
}

static struct tally sum_of(const struct profile *profile, struct selection selection) {
    struct tally sum = {0};
    FOR_EACH (tally, profile->tallies, profile->tally_count)
        if (is_selected(tally, selection))
            add_to(&sum, tally);
    return sum;
}

static int by_time(const void *left, const void *right) {
    const struct tally *a = left, *b = right;
    ORDER_BY(b->time_s, a->time_s);
    return strcmp(a->name, b->name);
}

static void add_tally(struct table *table, const struct report_entry *entry, struct tally tally,
                      double all_s, bool is_first) {
    report_add_row(table, entry, is_first);
    table_add_text(table, "%s", tally.name);
    table_add_fixed(table, tally.calls, 0, "");
    table_add_digits(table, 1e3 * tally.time_s, 3, "");
    table_add_digits(table, 1e6 * tally.time_s / tally.calls, 3, "");
    if (all_s > 0)
        table_add_fixed(table, 100 * tally.time_s / all_s, 1, "%");
}

/* A row for each name, the longest first. Shares are given if the tallies are of one phase. */
static void add_tallies(struct table *table, const struct report_entry *entry,
                        struct selection selection) {
    const struct profile *profile = &entry->cell->profile;
    g_autoptr(GHashTable) names = intern_table();
    g_autofree struct tally *sums = memory_zeroed(profile->tally_count, sizeof *sums);
    FOR_EACH (tally, profile->tallies, profile->tally_count) {
        if (!is_selected(tally, selection))
            continue;
        struct tally *sum = &sums[intern_number(names, tally->name)];
        sum->name = tally->name;
        add_to(sum, tally);
    }
    size_t count = g_hash_table_size(names);
    double all_s = selection.phase ? sum_of(profile, selection).time_s : 0;
    struct tally rest = {.name = "(the rest)"};
    qsort(sums, count, sizeof *sums, by_time);
    for (size_t i = 0; i < count; i++)
        if (i < MOST_ROWS_A_CELL)
            add_tally(table, entry, sums[i], all_s, i == 0);
        else
            add_to(&rest, &sums[i]);
    if (count > MOST_ROWS_A_CELL)
        add_tally(table, entry, rest, all_s, false);
}

static void fill_gpu(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count)
        add_tallies(table, entry, (struct selection){"kernels copies", "train", NULL});
    table_add_note(table,
                   "In training only. A share is of the sum of the cell's rows, some of which "
                   "may have run at the same time.");
}

static void fill_api(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count)
        add_tallies(table, entry, (struct selection){"api_calls", "train", NULL});
    table_add_note(table,
                   "In training only. A call that waits for the GPU has the wait in its time. "
                   "The harness calls cuCtxSynchronize before and after each epoch.");
}

static void fill_ranges(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count)
        add_tallies(table, entry, (struct selection){"ranges", NULL, NULL});
    table_add_note(table, "A range's time includes that of the ranges inside it.");
}

#define COLUMNS(heading)                                                                           \
    REPORT_NAME_COLUMNS "|" heading "|>Calls|>Total (ms)|>Mean (\u00b5s)|>Share"
const struct exhibit exhibit_gpu_table = {"Profile analysis: on the GPU", EXHIBIT_PRINTED,
                                          COLUMNS("Kernel or copy"), fill_gpu,
                                          .close = notes_add_origins};
const struct exhibit exhibit_api_table = {"Profile analysis: CUDA API calls", EXHIBIT_PRINTED,
                                          COLUMNS("Function"), fill_api,
                                          .close = notes_add_origins};
const struct exhibit exhibit_range_table = {"Profile analysis: ranges", EXHIBIT_IN_RUN,
                                            COLUMNS("Range"), fill_ranges,
                                            .close = notes_add_origins};

static double timed_megabytes(const struct profile *profile, const char *direction) {
    return (sum_of(profile, (struct selection){"copies", NULL, direction}).bytes -
            sum_of(profile, (struct selection){"copies", "untimed", direction}).bytes) /
           1e6;
}

static void add_summary(struct table *table, const struct report_entry *entry) {
    const struct profile *profile = &entry->cell->profile;
    report_add_row(table, entry, false);
    table_add_digits(table, entry->train_s.median, 3, "");
    table_add_digits(table, profile->train_s, 3, "");
    if (isnan(profile->gpu_busy_s))
        return;
    table_add_fixed(table, 100 * profile->gpu_busy_s / profile->train_s, 1, "%");
    table_add_digits(table, sum_of(profile, (struct selection){"kernels", "train", NULL}).time_s, 3,
                     "");
    table_add_digits(table, sum_of(profile, (struct selection){"api_calls", "train", NULL}).time_s,
                     3, "");
    table_add_digits(table, timed_megabytes(profile, PROFILE_TO_DEVICE), 3, "");
    table_add_digits(table, timed_megabytes(profile, PROFILE_TO_HOST), 3, "");
}

static void add_remarks(struct table *table, const struct cell *cell) {
    const struct profile *profile = &cell->profile;
    const struct paper_version *version = &paper_versions[cell->rung];
    if (profile->error)
        table_add_note(table, "The profile of %s failed: %s.", cell->label, profile->error);
    if (profile->dropped_records > 0)
        table_add_note(table, "%.0f records of %s were dropped, so its sums are too small.",
                       profile->dropped_records, cell->label);
    if (profile->events_not_in_timeline > 0)
        table_add_note(table,
                       "The timeline of %s lacks %.0f of the later events. They are in the sums.",
                       cell->label, profile->events_not_in_timeline);
    if (version->profile && version->batch == cell->params.batch)
        table_add_note(table, "In the report's %s, %s.", version->name, version->profile);
}

static void fill_summary(struct table *table, const struct report *report) {
    table_add_note(table, "A profile is one more run, which is in no timing. Profiled is that "
                          "run's train time.");
    bool on_gpu = false;
    FOR_EACH (entry, report->entries, report->count) {
        if (!entry->cell->profile.exists)
            continue;
        add_summary(table, entry);
        add_remarks(table, entry->cell);
        on_gpu |= !isnan(entry->cell->profile.gpu_busy_s);
    }
    if (on_gpu)
        table_add_note(table, "GPU busy is the share of that time in which a kernel or a copy ran. "
                              "Kernels and calls are those of training. Bytes also count setup "
                              "and evaluation.");
}

const struct exhibit exhibit_profile_table = {
    .title = "The profiled runs",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|>Train (s)|>Profiled (s)|>GPU busy|>Kernels (s)|"
                                   ">API calls (s)|>To device (MB)|>To host (MB)",
    .fill = fill_summary,
    .close = notes_add_origins,
};
