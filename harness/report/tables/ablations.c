/* What one changed option does, and what each way of loading does. */
#include "cell/paper.h"
#include "report/notes.h"

#include <math.h>

#define EFFECT_COLUMNS ">Time|>95% interval|Effect"

static void add_effect(struct table *table, struct summary ratio) {
    table_add_fixed(table, ratio.median, 2, "\u00d7");
    if (isnan(ratio.low))
        table_add_text(table, "unknown");
    else
        table_add_text(table, "%.3f to %.3f", ratio.low, ratio.high);
    table_add_text(table, isnan(ratio.low) ? "too few samples"
                          : ratio.low > 1  ? "slower"
                          : ratio.high < 1 ? "faster"
                                           : "not clear");
}

static void add_effect_note(struct table *table, const char *base) {
    table_add_note(table,
                   "Time is over that of %s: the median of the ratios of all pairs of samples. Its "
                   "interval is the Mann-Whitney test's, and takes 4 samples of each. One row in "
                   "20 that has no effect will still show one.",
                   base);
}

/* `without` are the entry's params with the default in place of that change. */
static void add_change(struct table *table, const struct report *report,
                       const struct report_entry *entry, struct setting change,
                       struct cell_params without, const struct report_entry **last_base) {
    const struct report_entry *base = report_find(report, entry, without);
    if (!base || !cell_is_comparable(entry->cell) || exhibits_show_change(entry, change.name))
        return;
    const char *usual = cell_value_of(base->cell, change.name);
    report_add_row(table, base, *last_base && (*last_base)->series != base->series);
    table_add_text(table, "%s=%s%s", change.name, change.value,
                   entry->params->threads > without.threads ? report_lack_of_cores(entry) : "");
    table_add_text(table, "%s", usual ? usual : "");
    table_add_digits(table, entry->time.median, 3, "");
    add_effect(table, cell_ratio(entry->cell, base->cell, MEASURE_TRAIN_S));
    table_add_text(table, "%s", paper_claim(entry->cell->rung, change.name));
    *last_base = base;
}

static void fill_changes(struct table *table, const struct report *report) {
    const struct report_entry *last_base = NULL;
    FOR_EACH (entry, report->entries, report->count) {
        const struct cell_params *params = entry->params;
        FOR_EACH (key, keys, key_count)
            if ((key->affects & AFFECTS_METHOD) && !params_is_default(params, key))
                add_change(table, report, entry,
                           (struct setting){key->name, params_text(params, key), NULL},
                           params_without(*params, key), &last_base);
        for (const struct setting *option = params->options; option; option = option->next) {
            struct cell_params without = *params;
            without.options = settings_with(params->options, option->name, NULL);
            add_change(table, report, entry, *option, without, &last_base);
        }
    }
    add_effect_note(table, "the same cell with the default");
}

/* The paper takes this rung apart, and gives one speed-up for it whole. */
static bool is_taken_apart(const struct report_entry *entry) {
    return entry->cell->rung == PAPER_STUDIED_RUNG && entry->params->options;
}

const struct exhibit exhibit_ablation_table = {
    .title = "The effect of one option",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|Change|Default|>Train (s)|" EFFECT_COLUMNS "|The report says",
    .fill = fill_changes,
    .close = notes_add_origins,
    .claims = is_taken_apart,
};

static bool times_its_loading(const struct report_entry *entry) {
    return entry->params->load != LOAD_ONCE || entry->params->load_threads > 1;
}

static bool shows_loading(const struct report_entry *entry, const char *name) {
    return !settings_get(entry->params->options, name) &&
           keys_find(name)->affects == AFFECTS_LOADING;
}

static void fill_loadings(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count) {
        if (!cell_is_comparable(entry->cell) || !times_its_loading(entry))
            continue;
        struct cell_params plainly = *entry->params;
        plainly.load = LOAD_READ;
        plainly.load_threads = 1;
        const struct report_entry *base = report_find(report, entry, plainly);
        struct summary load_s = cell_summary(entry->cell, MEASURE_LOAD_S);
        table_add_row(table, base == entry);
        table_add_text(table, "%s", entry->params->variant);
        table_add_text(table, "%s", entry->setting_label);
        table_add_text(table, entry->params->load == LOAD_MMAP ? "mmap" : "read");
        table_add_text(table, "%u", entry->params->load_threads);
        table_add_digits(table, load_s.median, 3, "");
        table_add_text(table, "%zu", load_s.count);
        if (base && base != entry)
            add_effect(table, cell_ratio(entry->cell, base->cell, MEASURE_LOAD_S));
    }
    table_add_note(table, "Each sample copies an unpacked file from the page cache into new "
                          "memory. The report says that " PAPER_LOADING ".");
    add_effect_note(table, "read on one thread");
}

const struct exhibit exhibit_loading_table = {
    .title = "Loading the dataset",
    .flags = EXHIBIT_PRINTED,
    .columns = "Variant|Workload|Way|>Threads|>Load (s)|>n|" EFFECT_COLUMNS,
    .fill = fill_loadings,
    .close = notes_add_origins,
    .claims = times_its_loading,
    .shows_change = shows_loading,
};
