#include "report/report.h"

#include "cell/paper.h"
#include "report/exhibits.h"
#include "report/seed_groups.h"
#include "report/traits.h"

#include <math.h>

const struct report_entry *report_find(const struct report *report,
                                       const struct report_entry *entry,
                                       struct cell_params params) {
    return g_hash_table_lookup(report->by_identity,
                               cell_group_with(entry->cell, &params, AFFECTS_IDENTITY));
}

const char *report_workload_label(const struct report *report, const struct report_entry *entry,
                                  unsigned affects) {
    return settings_label(traits_unlike(traits_of_keys(entry->traits, affects), report->usual));
}

const char *report_label(const struct report *report, const struct report_entry *entry,
                         unsigned affects) {
    const char *label = report_workload_label(report, entry, affects);
    return g_hash_table_size(report->machines) > 1
               ? intern_join(label, " on ", intern_format("machine %zu", entry->machine + 1))
               : label;
}

const char *report_lack_of_cores(const struct report_entry *entry) {
    double cores = fmin(cell_median(entry->cell, MEASURE_USABLE_CORES),
                        json_get_number(entry->cell->machine, "cores"));
    return entry->params->ranks == 1 && entry->params->threads > cores
               ? intern_format(" (on %.0f core%s)", cores, cores == 1 ? "" : "s")
               : "";
}

const char *report_name(const struct report_entry *entry, struct cell_params params) {
    const char *name = intern_join(paper_versions[entry->cell->rung].name, " ", params.variant);
    name = intern_join(name, " ", cell_label_of(entry->cell, &params, AFFECTS_METHOD));
    return intern_format("%s%s", name, report_lack_of_cores(entry));
}

static bool was_run(const struct cell *cell) {
    return cell->status != CELL_SKIPPED && cell->status != CELL_PENDING;
}

static void gather(struct report *report) {
    size_t count, all = 0;
    for (const struct result *result = report->results; result; result = result->next) {
        all += result->count;
        intern_number(report->machines, result->machine_name);
        FOR_EACH (cell, result->cells, result->count)
            intern_number(report->machines, cell->machine_name);
    }
    g_autofree const struct cell **cells = result_newest_cells(report->results, was_run, &count);
    report->replaced = all - count;
    report->entries = memory_zeroed(count, sizeof *report->entries);
    report->untimed = memory_zeroed(count, sizeof *report->untimed);
    for (size_t i = 0; i < count; i++)
        *(cell_is_timed(cells[i]) ? &report->entries[report->timed_count++]
                                  : &report->untimed[report->untimed_count++]) =
            (struct report_entry){cells[i], &cells[i]->params,
                                  .machine =
                                      intern_number(report->machines, cells[i]->machine_name)};
}

/* The paper's workload gets the first numbers, and untimed cells the last. */
static void number_entries(struct report *report) {
    g_autoptr(GHashTable) settings = intern_table();
    g_autoptr(GHashTable) series = intern_table();
    FOR_EACH (entry, report->entries, report->timed_count)
        if (!*cell_label_of(entry->cell, entry->params, AFFECTS_SETTING))
            intern_number(settings, cell_group(entry->cell, AFFECTS_SETTING));
    FOR_EACH (entry, report->entries, report->timed_count) {
        entry->setting = intern_number(settings, cell_group(entry->cell, AFFECTS_SETTING));
        entry->series =
            intern_number(series, cell_group(entry->cell, AFFECTS_IDENTITY & ~AFFECTS_BATCH));
    }
    report->setting_count = g_hash_table_size(settings);
    FOR_EACH (entry, report->untimed, report->untimed_count)
        entry->setting = intern_number(settings, cell_group(entry->cell, AFFECTS_SETTING));
}

static void describe(const struct report *report, struct report_entry *entry) {
    const struct cell *cell = entry->cell;
    entry->name = report_name(entry, cell->params);
    entry->series_name = intern_format("%s %s", entry->name, cell->params.precision);
    entry->setting_label = report_label(report, entry, AFFECTS_SETTING);
    entry->batch = cell->params.batch;
    entry->time = cell_summary(cell, cell_time(cell));
    entry->step_us = cell->params.task == TASK_INFER
                         ? 1e6 * entry->time.median
                         : 1e6 * entry->time.median /
                               ((double)MAX(1, cell->model_count) * cell_epochs(cell) *
                                ceil(cell->params.train_samples / entry->batch));
    entry->total_s = cell_median(cell, MEASURE_TOTAL_S);
    entry->accuracy = cell->test_accuracy;
    FOR_EACH (sample, cell->samples, cell->sample_count)
        entry->is_disturbed |= sample->disturbed != NULL;
}

/* The paper's versions come in their order, and then the rest. */
static int compare_entries(const void *left, const void *right) {
    const struct report_entry *a = left, *b = right;
    ORDER_BY(a->params->task, b->params->task);
    ORDER_BY(a->setting, b->setting);
    ORDER_BY(a->cell->rung == 0, b->cell->rung == 0);
    ORDER_BY(a->cell->rung, b->cell->rung);
    ORDER_BY(a->series, b->series);
    ORDER_BY(a->batch, b->batch);
    return 0;
}

struct report report_create(const struct result *results) {
    struct report report = {
        .results = results, .machines = intern_table(), .by_identity = intern_table()};
    gather(&report);
    traits_find(&report);
    number_entries(&report);
    FOR_EACH (entry, report.entries, report.timed_count)
        describe(&report, entry);
    FOR_EACH (entry, report.untimed, report.untimed_count)
        describe(&report, entry);
    qsort(report.entries, report.timed_count, sizeof *report.entries, compare_entries);
    FOR_EACH (entry, report.entries, report.timed_count)
        if (cell_is_comparable(entry->cell))
            g_hash_table_insert(report.by_identity,
                                (void *)cell_group(entry->cell, AFFECTS_IDENTITY), entry);
    FOR_EACH (entry, report.entries, report.timed_count) {
        struct cell_params first = *entry->params;
        first.seed = 1;
        entry->is_further_seed = entry->params->seed != 1 && !params_are_together(entry->params) &&
                                 report_find(&report, entry, first);
        entry->is_claimed = exhibits_claim(entry);
        report.count += entry->params->task == TASK_TRAIN;
    }
    seed_groups_find(&report);
    return report;
}

void report_free(struct report *report) {
    FOR_EACH (group, report->seed_groups, report->seed_group_count)
        free(group->seeds);
    free(report->seed_groups);
    free(report->entries);
    free(report->untimed);
    g_hash_table_unref(report->machines);
    g_hash_table_unref(report->by_identity);
}

const struct report_entry *report_series_end(const struct report *report,
                                             const struct report_entry *first) {
    const struct report_entry *end = first;
    while (end < report->entries + report->timed_count && end->series == first->series)
        end++;
    return end;
}

void report_add_row(struct table *table, const struct report_entry *entry, bool starts_group) {
    table_add_row(table, starts_group);
    report_add_names(table, entry);
}

void report_add_names(struct table *table, const struct report_entry *entry) {
    table_add_text(table, "%s", entry->name);
    table_add_text(table, "%s", entry->setting_label);
    table_add_text(table, "%s", entry->params->precision);
    table_add_fixed(table, entry->batch, 0, "");
}
