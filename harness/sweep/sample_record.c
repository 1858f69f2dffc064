#include "sweep/sample_record.h"

#include "base/resources.h"
#include "cell/record.h"
#include "check/units.h"
#include "process/process.h"

#include <math.h>

/* The share of the test set that `evaluate` may get wrong beyond what rounding explains. */
#define MOST_MISPREDICTED 0.001

static void fill_times(json_t *record, const struct reply *reply,
                       const struct exchange_arrays *arrays, const json_t *scores,
                       const struct workload *workload) {
    json_t *epochs = json_array();
    double train_s = 0;
    size_t count = json_array_size(scores) ? json_array_size(scores) : workload->epochs;
    for (size_t i = 0; i < count; i++) {
        const struct epoch_record *epoch = &arrays->epochs[i];
        json_t *own = json_pack("{so so}", "loss", json_from_number(epoch->loss), "accuracy",
                                json_from_number(epoch->accuracy));
        measures_set(own, MEASURE_TRAIN_S, epoch->seconds);
        train_s += measures_get(own, MEASURE_TRAIN_S);
        json_array_append_new(epochs, own);
        json_object_update(json_array_get(epochs, i), json_array_get(scores, i));
    }
    measures_set(record, MEASURE_SETUP_S, reply->setup_s);
    measures_set(record, MEASURE_TRAIN_S, train_s);
    measures_set(record, MEASURE_EVALUATE_S, reply->evaluate_s);
    measures_set(record, MEASURE_TOTAL_S,
                 measures_get(record, MEASURE_LOAD_S) + measures_get(record, MEASURE_SETUP_S) +
                     train_s + measures_get(record, MEASURE_EVALUATE_S));
    measures_set(record, MEASURE_WEIGHTS_S, reply->weights_s);
    json_object_set_new(record, "epochs", epochs);
}

static void fill_score(json_t *record, const struct exchange_arrays *arrays,
                       const struct workload *workload, struct memo *memo) {
    struct checksum checksum;
    struct score score =
        memo_score(memo, &arrays->weights, workload->dataset, arrays->predictions, &checksum);
    struct weights start = weights_create(workload->shape);
    workload_start(workload, &start);
    measures_set(record, MEASURE_TEST_ACCURACY, score.accuracy);
    measures_set(record, MEASURE_TEST_LOSS, score.loss);
    if (workload->target_accuracy > 0)
        json_object_set_new(record, "reached_target",
                            json_boolean(score.accuracy >= workload->target_accuracy));
    json_object_set_new(record, "weights_checksum", json_string(checksum.hex));
    measures_set(record, MEASURE_TRAVEL, weights_distance(&start, &arrays->weights));
    measures_set(record, MEASURE_STUCK_UNITS,
                 (double)units_count_stuck(workload, &start, &arrays->weights));
    measures_set(record, MEASURE_MISPREDICTED, (double)score.mispredicted);
    weights_free(&start);
}

static void fill_traffic(json_t *record, const struct reply *reply) {
    static const char *const kinds[TRAFFIC_KINDS] = {
        "start", "image", "allocate", "free", "to_device", "from_device", "on_device", "launch"};
    for (enum profile_phase phase = 0; phase < PROFILE_PHASES; phase++) {
        for (enum traffic_kind kind = 0; kind < TRAFFIC_KINDS; kind++) {
            const struct traffic *traffic = &reply->traffic[phase][kind];
            if (traffic->calls > 0)
                json_object_set_new(json_ensure_object(json_ensure_object(record, "offload"),
                                                       profile_phase_name(phase)),
                                    kinds[kind],
                                    json_pack("{sI sI sI sf}", "calls", (json_int_t)traffic->calls,
                                              "bytes", (json_int_t)traffic->bytes, "wire_bytes",
                                              (json_int_t)traffic->wire_bytes, "wait_s",
                                              (double)traffic->wait_ns / 1e9));
        }
    }
}

void sample_record_fill(json_t *record, struct reply *reply, const struct exchange_arrays *arrays,
                        const json_t *scores, const struct workload *workload, struct memo *memo) {
    fill_times(record, reply, arrays, scores, workload);
    fill_score(record, arrays, workload, memo);
    fill_traffic(record, reply);
    measures_set(record, MEASURE_PEAK_HOST_BYTES, (double)reply->peak_host_bytes);
    measures_set(record, MEASURE_USABLE_CORES, fmin(reply->cores, resources_quota_cores()));
    for (size_t i = 0; i < MOST_NOTES && reply->metrics[i].name[0]; i++)
        json_object_set_new(json_ensure_object(record, "metrics"),
                            PROCESS_TEXT(reply->metrics[i].name),
                            json_from_number(reply->metrics[i].value));
}

json_t *sample_record_facts(struct reply *reply) {
    json_t *facts = json_object();
    for (size_t i = 0; i < MOST_NOTES && reply->facts[i].name[0]; i++)
        json_object_set_new(facts, PROCESS_TEXT(reply->facts[i].name),
                            json_string(PROCESS_TEXT(reply->facts[i].value)));
    return facts;
}

uint32_t sample_record_epochs(const struct sample *sample, const struct workload *workload) {
    size_t done = sample->epoch_count;
    bool stopped = workload->target_accuracy > 0 && done > 0 && done < workload->epochs;
    return stopped ? (uint32_t)done : workload->epochs;
}

struct outcome sample_record_outcome(const struct sample *sample, const struct workload *workload) {
    uint32_t epochs = sample_record_epochs(sample, workload);
    struct outcome outcome = outcome_create(epochs);
    outcome.measures[OUTCOME_LOSS] = sample->measures[MEASURE_TEST_LOSS];
    outcome.measures[OUTCOME_ACCURACY] = sample->measures[MEASURE_TEST_ACCURACY];
    outcome.measures[OUTCOME_TRAVEL] = sample->measures[MEASURE_TRAVEL];
    for (size_t i = 0; i < epochs; i++) {
        struct epoch epoch = i < sample->epoch_count ? sample->epochs[i] : (struct epoch){NAN, NAN};
        outcome_epoch(&outcome, i)[OUTCOME_LOSS] = epoch.loss;
        outcome_epoch(&outcome, i)[OUTCOME_ACCURACY] = epoch.accuracy;
    }
    return outcome;
}

const char *sample_record_fault(const struct sample *sample, const struct workload *workload) {
    double stuck = sample->measures[MEASURE_STUCK_UNITS];
    double mispredicted = sample->measures[MEASURE_MISPREDICTED];
    if (isnan(sample->measures[MEASURE_TEST_LOSS]))
        return "a weight is not finite (NaN or infinity)";
    if (stuck > 0)
        return intern_format("%.0f hidden unit%s never updated", stuck,
                             stuck > 1 ? "s were" : " was");
    if (mispredicted > MOST_MISPREDICTED * workload->dataset->test.count)
        return intern_format(
            "evaluate gave %.0f of %u test images a class that the returned weights "
            "do not give",
            mispredicted, workload->dataset->test.count);
    return NULL;
}

const char *sample_record_own_fault(const json_t *record, const struct workload *workload) {
    struct sample sample = record_read_sample(record);
    free(sample.epochs);
    return sample_record_fault(&sample, workload);
}
