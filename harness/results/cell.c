#include "results/cell.h"

#include "analysis/outcome.h"
#include "analysis/stopping.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MNIST_TRAIN_COUNT = 60000 };

json_t *cell_create(json_t *params, json_t *options, json_t *controls) {
    return json_pack("{sO sO sO ss sn sn sn s[] s[]}", "params", params, "options", options,
                     "controls", controls, "status", STATUS_PENDING, "reason", "test_accuracy",
                     "test_loss", "epochs", "samples");
}

const char *cell_status(const json_t *cell) {
    return json_get_text(cell, "status", "");
}

bool cell_is(const json_t *cell, const char *status) {
    return strcmp(cell_status(cell), status) == 0;
}

bool cell_is_timed(const json_t *cell) {
    return (cell_is(cell, STATUS_OK) || cell_is(cell, STATUS_DEPARTS)) &&
           json_array_size(cell_samples(cell)) > 0;
}

json_t *cell_params(const json_t *cell) {
    return json_object_get(cell, "params");
}

json_t *cell_samples(const json_t *cell) {
    return json_object_get(cell, "samples");
}

json_t *cell_profile(const json_t *cell) {
    return json_object_get(cell, "profile");
}

char *cell_key(const json_t *cell) {
    json_t *params = json_copy(cell_params(cell)), *value;
    const char *name;
    json_object_foreach (params, name, value) {
        double real = json_real_value(value);
        if (json_is_real(value) && fabs(real) < 0x1p53 && real == floor(real))
            json_object_set_new(params, name, json_integer((json_int_t)real));
    }
    char *key = json_to_key(params);
    json_decref(params);
    return key;
}

bool cell_is_faulty(const json_t *cell) {
    return cell_is(cell, STATUS_FAILED) || cell_is(cell, STATUS_TIMEOUT) ||
           cell_is(cell, STATUS_WRONG);
}

const char *cell_variant(const json_t *cell) {
    return json_get_text(cell_params(cell), "variant", "");
}

const char *cell_precision(const json_t *cell) {
    return json_get_text(cell_params(cell), "precision", "");
}

/* Of sample.field or sample.metrics.field, or of sample.epochs[epoch].field if `epoch` is not
 * negative. Release with free(). */
static double *values_of(const json_t *cell, long epoch, const char *field, size_t *count) {
    double *values = memory_zeroed(json_array_size(cell_samples(cell)), sizeof *values);
    size_t i;
    json_t *sample;
    *count = 0;
    json_array_foreach (cell_samples(cell), i, sample) {
        const json_t *epochs = json_object_get(sample, "epochs");
        const json_t *holder = epoch >= 0 ? json_array_get(epochs, (size_t)epoch)
                               : json_object_get(sample, field)
                                   ? sample
                                   : json_object_get(sample, "metrics");
        values[*count] = json_get_number(holder, field);
        *count += isnan(values[*count]) ? 0 : 1;
    }
    return values;
}

static struct summary summarise(const json_t *cell, long epoch, const char *field) {
    size_t count;
    double *values = values_of(cell, epoch, field, &count);
    struct summary summary = statistics_summarise(values, count);
    free(values);
    return summary;
}

struct summary cell_summary(const json_t *cell, const char *field) {
    return summarise(cell, -1, field);
}

/* No more than a sweep takes, since a ratio costs their square. */
double *cell_positive_values(const json_t *cell, const char *field, size_t *count) {
    size_t all;
    double *values = values_of(cell, -1, field, &all);
    *count = 0;
    for (size_t i = 0; i < all && *count < STOPPING_MOST_SAMPLES; i++)
        if (values[i] > 0)
            values[(*count)++] = values[i];
    return values;
}

struct summary cell_ratio(const json_t *cell, const json_t *base, const char *field) {
    size_t count, base_count;
    double *times = cell_positive_values(cell, field, &count);
    double *base_times = cell_positive_values(base, field, &base_count);
    struct summary ratio = statistics_ratio(times, count, base_times, base_count);
    free(times);
    free(base_times);
    return ratio;
}

bool cell_lost_accuracy(const json_t *cell, const json_t *base, const json_t *datasets) {
    const json_t *params = cell_params(cell);
    const json_t *dataset = json_object_get(datasets, json_get_text(params, "dataset", ""));
    double accuracy = json_get_number(cell, "test_accuracy");
    double tolerance = outcome_accuracy_tolerance(json_get_number(params, "batch") == 1,
                                                  json_get_number(dataset, "test_count"));
    /* Rounding can decide which epoch reaches a target, and so by how much it is passed. */
    bool reached_target = cell_target(cell) > 0 && accuracy >= cell_target(cell);
    double least = json_get_number(base, "test_accuracy") - tolerance;
    return !reached_target && !isnan(least) && !(accuracy >= least);
}

static json_t *median_of(const json_t *cell, long epoch, const char *field) {
    return json_from_number(summarise(cell, epoch, field).median);
}

void cell_add_sample(json_t *cell, json_t *sample) {
    json_array_append(json_ensure_array(cell, "samples"), sample);
    json_object_set_new(cell, "test_accuracy", median_of(cell, -1, "test_accuracy"));
    json_object_set_new(cell, "test_loss", median_of(cell, -1, "test_loss"));
    static const char *const measures[] = {"loss", "accuracy", "test_loss", "test_accuracy"};
    json_t *epochs = json_array(), *own;
    size_t epoch;
    json_array_foreach (json_object_get(sample, "epochs"), epoch, own) {
        json_t *medians = json_object();
        for (size_t i = 0; i < COUNT_OF(measures); i++)
            if (json_object_get(own, measures[i]))
                json_object_set_new(medians, measures[i],
                                    median_of(cell, (long)epoch, measures[i]));
        json_array_append_new(epochs, medians);
    }
    json_object_set_new(cell, "epochs", epochs);
}

double cell_epochs(const json_t *cell) {
    size_t trained = json_array_size(json_object_get(cell, "epochs"));
    return cell_target(cell) > 0 && trained > 0 ? (double)trained
                                                : json_get_number(cell_params(cell), "epochs");
}

double cell_target(const json_t *cell) {
    return json_number_value(json_object_get(cell_params(cell), "target_accuracy"));
}

const char *cell_scaling(const json_t *cell) {
    return json_get_text(cell_params(cell), "rate_scaling", NULL);
}

double cell_ranks(const json_t *cell) {
    return fmax(1, json_get_number(cell_params(cell), "ranks"));
}

bool cell_is_remote(const json_t *cell) {
    return json_object_get(json_array_get(cell_samples(cell), 0), "offload") != NULL;
}

bool cell_has_codec(const json_t *cell) {
    const json_t *metrics = json_object_get(json_array_get(cell_samples(cell), 0), "metrics");
    return json_object_get(metrics, "storage_plain_bytes") ||
           json_object_get(metrics, "activation_storage_plain_bytes");
}

bool cell_reloads(const json_t *cell) {
    const char *way = json_get_text(cell_params(cell), "load", "");
    return strcmp(way, "read") == 0 || strcmp(way, "mmap") == 0 ||
           json_get_number(cell_params(cell), "load_threads") > 1;
}

double cell_rate(const json_t *cell) {
    double rate = json_get_number(cell, "rate");
    return isnan(rate) ? json_get_number(cell_params(cell), "learning_rate") : rate;
}

static char *describe_params(const json_t *cell, const json_t *datasets, enum key_role role) {
    const json_t *dataset =
        json_object_get(datasets, json_get_text(cell_params(cell), "dataset", ""));
    double all_rows = dataset ? json_get_number(dataset, "train_count") : MNIST_TRAIN_COUNT;
    char *label = text_copy("");
    const char *name;
    json_t *value;
    json_object_foreach (cell_params(cell), name, value) {
        const struct key *key = keys_find(name);
        bool known = key && key->role != KEY_CONTROL && key->role != KEY_LAYOUT;
        if ((known ? key->role : KEY_METHOD) != role || strcmp(name, "batch") == 0)
            continue;
        bool usual = known && keys_is_default(key, value);
        if (strcmp(name, "train_samples") == 0)
            usual = json_number_value(value) == all_rows;
        if (strcmp(name, "dataset") == 0 && json_get_text(dataset, "name", NULL))
            value = json_object_get(dataset, "name");
        char *text = json_to_text(value);
        if (!usual)
            text_join(&label, " ", "%s=%s", name, text);
        free(text);
    }
    return text_make_printable(label);
}

char *cell_label_workload(const json_t *cell, const json_t *datasets) {
    return describe_params(cell, datasets, KEY_WORKLOAD);
}

char *cell_label_method(const json_t *cell) {
    return describe_params(cell, NULL, KEY_METHOD);
}

char *cell_label(const json_t *cell, const json_t *datasets) {
    char *label = text_format("%s %s batch=%.0f", cell_variant(cell), cell_precision(cell),
                              json_get_number(cell_params(cell), "batch"));
    char *parts[] = {cell_label_workload(cell, datasets), cell_label_method(cell)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*parts[i])
            text_join(&label, " ", "%s", parts[i]);
        free(parts[i]);
    }
    return text_make_printable(label);
}
