#include "cell/record.h"

#include "base/intern.h"

#include <math.h>

static struct epoch *read_epochs(const json_t *holder, size_t *count) {
    json_t *list = json_object_get(holder, "epochs"), *each;
    size_t i;
    struct epoch *epochs = memory_zeroed(*count = json_array_size(list), sizeof *epochs);
    json_array_foreach (list, i, each)
        epochs[i] =
            (struct epoch){json_get_number(each, "loss"), json_get_number(each, "accuracy")};
    return epochs;
}

static struct model_score *read_models(const json_t *record, size_t *count) {
    json_t *list = json_object_get(record, "models"), *each;
    size_t i;
    struct model_score *models = memory_zeroed(*count = json_array_size(list), sizeof *models);
    json_array_foreach (list, i, each)
        models[i] = (struct model_score){
            (uint64_t)json_integer_value(json_object_get(each, "seed")),
            json_get_number(each, "learning_rate"), measures_get(each, MEASURE_TEST_ACCURACY),
            measures_get(each, MEASURE_TEST_LOSS),
            intern_format("%s", json_get_text(each, "status", ""))};
    return models;
}

static struct sample read_sample(const json_t *record) {
    struct sample sample = {
        .round = (size_t)json_integer_value(json_object_get(record, "round")),
        .disturbed = json_get_text(record, "disturbed", NULL),
        .used_gpu = json_is_object(json_object_get(record, "gpu")),
        .metrics = json_object_get(record, "metrics"),
        .offload = json_object_get(record, "offload"),
    };
    sample.epochs = read_epochs(record, &sample.epoch_count);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        sample.measures[measure] = measures_get(record, measure);
    return sample;
}

double record_timed_s(const json_t *profile) {
    return fmax(measures_get(profile, MEASURE_TRAIN_S), measures_get(profile, MEASURE_REQUESTS_S));
}

static struct profile read_profile(const json_t *record) {
    static const char *const lists[] = {"ranges", "kernels", "api_calls", "copies"};
    struct profile profile = {
        .exists = json_is_object(record),
        .error = json_get_text(record, "error", NULL),
        .timeline = json_get_text(record, "timeline", NULL),
        .no_counters = json_get_text(record, "no_counters", NULL),
        .timed_s = record_timed_s(record),
        .requests = measures_get(record, MEASURE_REQUESTS),
        .tensor_active_s = json_get_number(record, "tensor_active_s"),
        .memory_bytes = json_get_number(record, "memory_bytes"),
        .gpu_busy_s = json_get_number(record, "gpu_busy_s"),
        .dropped_records = json_get_number(record, "dropped_records"),
        .events_not_in_timeline = json_get_number(record, "events_not_in_timeline"),
    };
    size_t i;
    json_t *each;
    FOR_EACH (list, lists, COUNT_OF(lists))
        json_array_foreach (json_object_get(record, *list), i, each)
            APPEND(profile.tallies, profile.tally_count) = (struct tally){
                .list = *list,
                .phase = json_get_text(each, "phase", ""),
                .name = intern(json_get_text(each, "name", "")),
                .calls = json_get_number(each, "calls"),
                .time_s = json_get_number(each, "time_s"),
                .bytes = json_get_number(each, "bytes"),
                .registers = json_get_number(each, "registers"),
                .shared_bytes = json_get_number(each, "shared_bytes"),
                .occupancy = json_get_number(each, "occupancy"),
                .limited_by = json_get_text(each, "limited_by", NULL),
            };
    return profile;
}

static struct cell_floor read_floor(const json_t *record) {
    return (struct cell_floor){json_get_number(record, "floor_s"),
                               json_get_number(record, "operations"),
                               json_get_number(record, "bytes"),
                               json_get_number(record, "operations_per_s"),
                               json_get_number(record, "cache_bytes_per_s"),
                               json_get_number(record, "memory_bytes_per_s"),
                               json_get_text(record, "resource", NULL),
                               json_get_text(record, "note", NULL)};
}

static void free_outcome(struct cell *cell) {
    FOR_EACH (sample, cell->samples, cell->sample_count)
        free(sample->epochs);
    free(cell->samples);
    free(cell->epochs);
    free(cell->models);
    free(cell->profile.tallies);
}

void record_read_outcome(struct cell *cell) {
    const json_t *record = cell->record, *check = json_object_get(record, "check_before");
    json_t *samples = json_object_get(record, "samples"), *each;
    free_outcome(cell);
    cell->status_name = intern(json_get_text(record, "status", "pending"));
    cell->status = cell_status_named(cell->status_name);
    cell->reason = intern_member(record, "reason");
    cell->stopped_by = intern_member(record, "stopped_by");
    cell->departure = intern_member(record, "departure");
    cell->test_accuracy = measures_get(record, MEASURE_TEST_ACCURACY);
    cell->test_loss = measures_get(record, MEASURE_TEST_LOSS);
    cell->epochs = read_epochs(record, &cell->epoch_count);
    cell->models = read_models(record, &cell->model_count);
    cell->samples = memory_zeroed(json_array_size(samples), sizeof *cell->samples);
    cell->sample_count = cell->doubt = 0;
    size_t i;
    json_array_foreach (samples, i, each) {
        bool is_set_aside = json_is_true(json_object_get(each, "set_aside"));
        cell->last_sign = is_set_aside ? intern_member(each, "disturbed") : NULL;
        cell->doubt = is_set_aside ? cell->doubt + 1 : MAX(1, cell->doubt) - 1;
        if (!is_set_aside)
            cell->samples[cell->sample_count++] = read_sample(each);
    }
    cell->had_calm_run = json_object_get(record, "check_calm") != NULL;
    cell->unseen_epoch_s = json_get_number(json_object_get(record, "check_unseen"), "epoch_s");
    cell->check_draw = (unsigned)json_integer_value(json_object_get(check, "draw"));
    cell->check_error = json_get_number(check, "error");
    cell->facts = json_object_get(record, "facts");
    cell->profile = read_profile(json_object_get(record, "profile"));
    cell->floor = read_floor(json_object_get(record, "floor"));
    cell->failed_nightly =
        json_is_true(json_object_get(json_object_get(record, "nightly"), "fails"));
}

void record_release(struct cell *cell) {
    free_outcome(cell);
    json_decref(cell->record);
}

/* Gives `medians` that of each score that `holders`, an array of objects, has in its last. */
static void set_medians(json_t *medians, const json_t *holders) {
    static const char *const scores[] = {"loss", "accuracy", "test_loss", "test_accuracy"};
    size_t all = json_array_size(holders);
    g_autofree double *values = memory_zeroed(all, sizeof *values);
    FOR_EACH (score, scores, COUNT_OF(scores)) {
        size_t count = 0;
        for (size_t i = 0; i < all; i++) {
            values[count] = json_get_number(json_array_get(holders, i), *score);
            count += isnan(values[count]) ? 0 : 1;
        }
        if (json_object_get(json_array_get(holders, all - 1), *score))
            json_object_set_new(medians, *score,
                                json_from_number(statistics_median(values, count)));
    }
}

static void add_sample(json_t *record, json_t *sample) {
    json_t *samples = json_ensure_array(record, "samples"), *epochs = json_array(), *each;
    json_array_append(samples, sample);
    set_medians(record, samples);
    for (size_t i, epoch = 0; epoch < json_array_size(json_object_get(sample, "epochs")); epoch++) {
        json_auto_t *holders = json_array();
        json_array_foreach (samples, i, each)
            json_array_append(holders, json_array_get(json_object_get(each, "epochs"), epoch));
        json_array_append_new(epochs, json_object());
        set_medians(json_array_get(epochs, epoch), holders);
    }
    json_object_set_new(record, "epochs", epochs);
}

void record_update(json_t *record, json_t *members, json_t *sample) {
    if (sample)
        add_sample(record, sample);
    json_object_update(record, members);
}

json_t *record_status(enum cell_status status, const char *reason) {
    return json_pack("{ss so}", "status", cell_status_names[status], "reason",
                     json_from_text(reason));
}
