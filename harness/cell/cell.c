#include "cell/cell.h"

#include "analysis/outcome.h"

#include <math.h>

const char *const cell_status_names[CELL_UNKNOWN_STATUS] = {
    "pending", "ok", "skipped", "failed", "timeout", "wrong", "diverged", "departs"};

enum cell_status cell_status_named(const char *name) {
    enum cell_status status = 0;
    while (status < CELL_UNKNOWN_STATUS && g_strcmp0(cell_status_names[status], name) != 0)
        status++;
    return status;
}

bool cell_status_is_fault(enum cell_status status) {
    return status == CELL_FAILED || status == CELL_TIMEOUT || status == CELL_WRONG;
}

bool cell_is_timed(const struct cell *cell) {
    return (cell->status == CELL_OK || cell->status == CELL_DEPARTS) && cell->sample_count > 0;
}

bool cell_is_finished(const struct cell *cell) {
    return cell->status != CELL_PENDING &&
           !(cell->params.profiles && cell_is_timed(cell) && !cell->profile.exists);
}

bool cell_is_comparable(const struct cell *cell) {
    return cell->status == CELL_OK && !cell->params.unknown;
}

enum measure cell_time(const struct cell *cell) {
    return cell->params.task == TASK_INFER ? MEASURE_LATENCY_S : MEASURE_TRAIN_S;
}

const char *cell_timed_phase(const struct cell *cell) {
    return cell->params.task == TASK_INFER ? "infer" : "train";
}

/* A plugin need not say where it ran, but the harness records any card that it used. */
bool cell_ran_on_gpu(const struct cell *cell) {
    const char *device = json_get_text(cell->facts, "device", NULL);
    return device ? strcmp(device, "cpu") != 0 : cell->samples->used_gpu;
}

const char *cell_group(const struct cell *cell, unsigned affects) {
    return cell_group_with(cell, &cell->params, affects);
}

const char *cell_group_with(const struct cell *cell, const struct cell_params *params,
                            unsigned affects) {
    return intern_join(cell->machine_name, " ", params_group(params, affects));
}

const char *cell_label_of(const struct cell *cell, const struct cell_params *params,
                          unsigned affects) {
    struct cell_params shown = *params;
    if (shown.train_samples == cell->dataset.train_count)
        shown.train_samples = 0;
    const char *label = "";
    FOR_EACH (key, keys, key_count) {
        if (!(key->affects & affects) || params_is_default(&shown, key))
            continue;
        const char *text =
            key->affects == AFFECTS_DATA ? cell->dataset.name : params_text(&shown, key);
        label = intern_join(label, " ", intern_format("%s=%s", key->name, text));
    }
    if (affects & AFFECTS_KERNELS) {
        label = intern_join(label, " ", settings_label(params->options));
        label = intern_join(label, " ", settings_label(params->unknown));
    }
    return label;
}

const char *cell_value_of(const struct cell *cell, const char *name) {
    const json_t *value = json_object_get(json_object_get(cell->record, "options"), name);
    return value ? intern_take(json_to_text(value)) : NULL;
}

static struct summary summarise(const struct cell *cell,
                                double (*figure)(const struct sample *, const void *),
                                const void *user) {
    g_autofree double *values = memory_zeroed(cell->sample_count, sizeof *values);
    size_t count = 0;
    FOR_EACH (sample, cell->samples, cell->sample_count) {
        values[count] = figure(sample, user);
        count += isnan(values[count]) ? 0 : 1;
    }
    return statistics_summarise(values, count);
}

static double measure_of(const struct sample *sample, const void *measure) {
    return sample->measures[*(const enum measure *)measure];
}

struct summary cell_summary(const struct cell *cell, enum measure measure) {
    return summarise(cell, measure_of, &measure);
}

double cell_median(const struct cell *cell, enum measure measure) {
    return cell_summary(cell, measure).median;
}

double cell_median_of(const struct cell *cell,
                      double (*figure)(const struct sample *, const void *), const void *user) {
    return summarise(cell, figure, user).median;
}

double *cell_values(const struct cell *cell, const char *name, size_t *count) {
    double *values = memory_zeroed(cell->sample_count + 1, sizeof *values);
    enum measure measure = measures_find(name);
    name += g_str_has_prefix(name, CELL_METRIC_PREFIX) ? strlen(CELL_METRIC_PREFIX) : 0;
    *count = 0;
    FOR_EACH (sample, cell->samples, MIN(cell->sample_count, STOPPING_MOST_SAMPLES)) {
        values[*count] = measure < MEASURE_COUNT ? sample->measures[measure]
                                                 : json_get_number(sample->metrics, name);
        *count += isfinite(values[*count]) ? 1 : 0;
    }
    double score = measure == MEASURE_TEST_ACCURACY ? cell->test_accuracy
                   : measure == MEASURE_TEST_LOSS   ? cell->test_loss
                                                    : NAN;
    if (*count == 0 && isfinite(score)) /* only a cell is sure to have its scores */
        values[(*count)++] = score;
    return values;
}

/* No more than a sweep takes, since a ratio costs their square. */
double *cell_positive_values(const struct cell *cell, enum measure measure, size_t *count) {
    double *values = memory_zeroed(cell->sample_count, sizeof *values);
    *count = 0;
    FOR_EACH (sample, cell->samples, cell->sample_count)
        if (sample->measures[measure] > 0 && *count < STOPPING_MOST_SAMPLES)
            values[(*count)++] = sample->measures[measure];
    return values;
}

struct summary cell_ratio(const struct cell *cell, const struct cell *base, enum measure measure) {
    size_t count, base_count;
    g_autofree double *values = cell_positive_values(cell, measure, &count);
    g_autofree double *base_values = cell_positive_values(base, measure, &base_count);
    return statistics_ratio(values, count, base_values, base_count);
}

static double epochs_of(const struct sample *sample, const void *unused) {
    (void)unused;
    return sample->epoch_count ? (double)sample->epoch_count : NAN;
}

double cell_epochs(const struct cell *cell) {
    double trained = cell_median_of(cell, epochs_of, NULL);
    return !isnan(trained)     ? trained
           : cell->epoch_count ? (double)cell->epoch_count
                               : cell->params.epochs;
}

bool cell_is_worse(const struct cell *cell, const struct cell *base) {
    if ((cell_is_timed(base) && !cell_is_timed(cell)) ||
        (base->status == CELL_OK && cell->status != CELL_OK))
        return true;
    double target = cell->params.target_accuracy;
    double least = base->test_accuracy -
                   outcome_accuracy_tolerance(cell->params.batch == 1, cell->dataset.test_count);
    /* Rounding can decide which epoch reaches a target, and so by how much it is passed. */
    return cell_is_timed(base) && !(target > 0 && cell->test_accuracy >= target) && !isnan(least) &&
           !(cell->test_accuracy >= least);
}
