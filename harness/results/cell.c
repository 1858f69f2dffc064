#include "results/cell.h"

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

const char *cell_variant(const json_t *cell) {
    return json_get_text(cell_params(cell), "variant", "");
}

const char *cell_precision(const json_t *cell) {
    return json_get_text(cell_params(cell), "precision", "");
}

/* Of sample.field, or of sample.epochs[epoch].field if `epoch` is not negative. */
static struct summary summarise(const json_t *cell, long epoch, const char *field) {
    double *values = memory_zeroed(json_array_size(cell_samples(cell)), sizeof *values);
    size_t i, count = 0;
    json_t *sample;
    json_array_foreach (cell_samples(cell), i, sample) {
        const json_t *epochs = json_object_get(sample, "epochs");
        values[count] =
            json_get_number(epoch < 0 ? sample : json_array_get(epochs, (size_t)epoch), field);
        count += isnan(values[count]) ? 0 : 1;
    }
    struct summary summary = statistics_summarise(values, count);
    free(values);
    return summary;
}

struct summary cell_summary(const json_t *cell, const char *field) {
    return summarise(cell, -1, field);
}

static json_t *median_of(const json_t *cell, long epoch, const char *field) {
    return json_from_number(summarise(cell, epoch, field).median);
}

void cell_add_sample(json_t *cell, json_t *sample) {
    json_array_append(json_ensure_array(cell, "samples"), sample);
    json_object_set_new(cell, "test_accuracy", median_of(cell, -1, "test_accuracy"));
    json_object_set_new(cell, "test_loss", median_of(cell, -1, "test_loss"));
    json_t *epochs = json_array();
    for (long epoch = 0; epoch < (long)json_array_size(json_object_get(sample, "epochs")); epoch++)
        json_array_append_new(epochs, json_pack("{so so}", "loss", median_of(cell, epoch, "loss"),
                                                "accuracy", median_of(cell, epoch, "accuracy")));
    json_object_set_new(cell, "epochs", epochs);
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
        bool known = key && key->role != KEY_CONTROL;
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
