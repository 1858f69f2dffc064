/* The cells that trained their models together: accuracy by learning rate, over the seeds. */
#include "report/seed_groups.h"
#include "report/traits.h"

#include <math.h>

enum { MOST_CURVES = 7 };

struct rate {
    double learning_rate;
    size_t seed_count, diverged_count;
    struct average accuracy; /* of those that did not diverge */
};

static int by_rate(const void *left, const void *right) {
    const struct model_score *a = left, *b = right;
    ORDER_BY(a->learning_rate, b->learning_rate);
    return 0;
}

static bool has_rates(const struct report_entry *entry) {
    return entry->cell->model_count > 0 && cell_is_comparable(entry->cell);
}

/* The lowest first. Release with free(). */
static struct rate *rates_of(const struct cell *cell, size_t *count) {
    size_t all = cell->model_count;
    g_autofree struct model_score *models = g_memdup2(cell->models, all * sizeof *models);
    g_autofree double *accuracies = memory_zeroed(all, sizeof *accuracies);
    struct rate *rates = memory_zeroed(all, sizeof *rates);
    qsort(models, all, sizeof *models, by_rate);
    *count = 0;
    for (size_t first = 0, end = 0; first < all; first = end) {
        size_t kept = 0;
        for (; end < all && by_rate(&models[first], &models[end]) == 0; end++)
            if (cell_status_named(models[end].status_name) == CELL_OK)
                accuracies[kept++] = models[end].test_accuracy;
        rates[(*count)++] = (struct rate){models[first].learning_rate, end - first,
                                          end - first - kept, statistics_average(accuracies, kept)};
    }
    return rates;
}

/* A rate at which some seeds diverge must not win on the others. */
static const struct rate *best_of(const struct rate *rates, size_t count) {
    const struct rate *best = rates;
    FOR_EACH (rate, rates, count)
        if (rate->diverged_count != best->diverged_count
                ? rate->diverged_count < best->diverged_count
                : rate->accuracy.mean > best->accuracy.mean)
            best = rate;
    return best;
}

static void fill_rates(struct table *table, const struct report *report) {
    bool any_at_end = false;
    FOR_EACH (entry, report->entries, report->count) {
        if (!has_rates(entry))
            continue;
        size_t count, diverged = 0;
        g_autofree struct rate *rates = rates_of(entry->cell, &count);
        const struct rate *best = best_of(rates, count);
        bool is_at_end = count > 1 && (best == rates || best == rates + count - 1);
        any_at_end |= is_at_end;
        FOR_EACH (rate, rates, count)
            diverged += rate->diverged_count;
        report_add_row(table, entry, false);
        table_add_text(table, "%.4g%s", best->learning_rate, is_at_end ? " (end)" : "");
        seed_groups_add_average(table, best->accuracy, 100, 2);
        table_add_text(table, "%zu", best->seed_count);
        table_add_text(table, "%zu", entry->cell->model_count);
        table_add_text(table, "%.0zu", diverged); /* empty for 0 */
        table_add_digits(table, entry->time.median, 3, "");
        table_add_digits(table, (double)entry->cell->model_count / entry->time.median, 3, "");
    }
    if (table_row_count(table) > 0)
        table_add_note(table,
                       "The best learning_rate has the highest mean test accuracy of those at "
                       "which fewest seeds diverge. \u00b1 is the standard deviation over the "
                       "seeds. Other tables give the accuracy of the best single model.");
    if (any_at_end)
        table_add_note(
            table, "(end) marks the lowest or highest rate tried, so a better one may lie beyond.");
}

const struct exhibit exhibit_rate_table = {
    .title = "The best learning rate",
    .flags = EXHIBIT_PRINTED | EXHIBIT_IN_LONG_SWEEP,
    .columns = REPORT_NAME_COLUMNS
    "|>Best rate|>Accuracy (%)|>Seeds|>Models|>Diverged|>Train (s)|>Models/s",
    .fill = fill_rates,
    .close = notes_add_origins,
};

static void fill_models(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count) {
        FOR_EACH (model, entry->cell->models, entry->cell->model_count) {
            report_add_row(table, entry, model == entry->cell->models);
            table_add_text(table, "%.7g", model->learning_rate);
            table_add_text(table, "%ju", (uintmax_t)model->seed);
            table_add_text(table, "%s", model->status_name);
            table_add_fixed(table, 100 * model->test_accuracy, 2, "%");
            table_add_digits(table, model->test_loss, 6, "");
        }
    }
}

const struct exhibit exhibit_model_table = {
    .title = "All models that were trained together",
    .flags = EXHIBIT_FOLDED,
    .columns = REPORT_NAME_COLUMNS "|>Rate|>Seed|Status|>Accuracy|>Test loss",
    .fill = fill_models,
    .close = notes_add_origins,
};

/* The first series that has several rates, at its batch sizes. */
static GPtrArray *find_curves(const struct report *report) {
    GPtrArray *curves = g_ptr_array_new();
    FOR_EACH (entry, report->entries, report->count) {
        const struct report_entry *first = curves->len ? curves->pdata[0] : entry;
        if (has_rates(entry) && settings_get(entry->params->lists, "learning_rate") &&
            entry->series == first->series)
            g_ptr_array_add(curves, entry);
    }
    return curves;
}

static bool write_figure(const struct report *report, FILE *file) {
    g_autoptr(GPtrArray) curves = find_curves(report);
    size_t shown = MIN(curves->len, MOST_CURVES), drawn = 0;
    if (shown == 0)
        return false;
    const struct report_entry *first = curves->pdata[0];
    const struct setting *traits = traits_of_keys(first->traits, AFFECTS_SETTING);
    traits = settings_with(settings_with(traits, "learning_rate", NULL), "together", NULL);
    const char *share =
        shown < curves->len ? intern_format("%zu of %u batch sizes", shown, curves->len) : "";
    notes_write_caption(first, intern_join(traits_describe_workload(traits), "; ", share), file);
    fputs("# curve\tbatch\tlearning_rate\taccuracy (%)\tdeviation, or 0\tis best\n", file);
    for (size_t i = 0; i < shown; i++) { /* evenly spread, with the first and the last */
        const struct report_entry *entry =
            curves->pdata[i ? i * (curves->len - 1) / (shown - 1) : 0];
        size_t count;
        g_autofree struct rate *rates = rates_of(entry->cell, &count);
        const struct rate *best = best_of(rates, count);
        FOR_EACH (rate, rates, count) {
            if (!(rate->learning_rate > 0) || !isfinite(rate->accuracy.mean) ||
                rate->diverged_count > best->diverged_count)
                continue;
            fprintf(file, "%zu\t%.0f\t%.4g\t%g\t%g\t%d\n", i + 1, entry->batch, rate->learning_rate,
                    100 * rate->accuracy.mean, 100 * fmax(0, rate->accuracy.deviation),
                    rate == best);
            drawn++;
        }
    }
    return drawn > 0;
}

const struct exhibit exhibit_rate_figure = {"Test accuracy by learning rate, for each batch size",
                                            .write_data = write_figure};
