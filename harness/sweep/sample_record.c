#include "sweep/sample_record.h"

#include "base/text.h"
#include "results/fingerprint.h"
#include "sweep/process.h"
#include "workload/units.h"

#include <math.h>

/* The share of the test set that `evaluate` may get wrong beyond what rounding explains. */
#define MOST_MISPREDICTED 0.001

static void set_number(json_t *record, const char *key, double number) {
    json_object_set_new(record, key, json_from_number(number));
}

static double whole_nanoseconds(double seconds) {
    return round(seconds * 1e9) / 1e9;
}

static void fill_times(json_t *record, const struct reply *reply,
                       const struct exchange_arrays *arrays, const json_t *scores,
                       const struct workload *workload) {
    json_t *epochs = json_array();
    double train_s = 0;
    size_t count = json_array_size(scores) ? json_array_size(scores) : workload->epochs;
    for (size_t i = 0; i < count; i++) {
        const struct epoch_record *epoch = &arrays->epochs[i];
        double seconds = whole_nanoseconds(epoch->seconds);
        train_s += seconds;
        json_array_append_new(epochs, json_pack("{so so so}", "loss", json_from_number(epoch->loss),
                                                "accuracy", json_from_number(epoch->accuracy),
                                                "train_s", json_from_number(seconds)));
        json_object_update(json_array_get(epochs, i), json_array_get(scores, i));
    }
    double load_s = whole_nanoseconds(json_get_number(record, "load_s"));
    double setup_s = whole_nanoseconds(reply->setup_s);
    double evaluate_s = whole_nanoseconds(reply->evaluate_s);
    set_number(record, "load_s", load_s);
    set_number(record, "setup_s", setup_s);
    set_number(record, "train_s", train_s);
    set_number(record, "evaluate_s", evaluate_s);
    set_number(record, "total_s", load_s + setup_s + train_s + evaluate_s);
    set_number(record, "weights_s", whole_nanoseconds(reply->weights_s));
    json_object_set_new(record, "epochs", epochs);
}

static void fill_score(json_t *record, const struct exchange_arrays *arrays,
                       const struct workload *workload, struct memo *memo) {
    struct checksum checksum;
    struct score score =
        memo_score(memo, &arrays->weights, workload->dataset, arrays->predictions, &checksum);
    struct weights start = weights_create(workload->shape);
    workload_start(workload, &start);
    set_number(record, "test_accuracy", score.accuracy);
    set_number(record, "test_loss", score.loss);
    if (workload->target_accuracy > 0)
        json_object_set_new(record, "reached_target",
                            json_boolean(score.accuracy >= workload->target_accuracy));
    json_object_set_new(record, "weights_checksum", json_string(checksum.hex));
    set_number(record, "travel", weights_distance(&start, &arrays->weights));
    json_object_set_new(
        record, "stuck_units",
        json_integer((json_int_t)units_count_stuck(workload, &start, &arrays->weights)));
    json_object_set_new(record, "mispredicted", json_integer((json_int_t)score.mispredicted));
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
    json_object_set_new(record, "peak_host_bytes", json_integer(reply->peak_host_bytes));
    json_object_set_new(record, "usable_cores",
                        json_integer((json_int_t)fmin(reply->cores, fingerprint_quota_cores())));
    for (size_t i = 0; i < MOST_NOTES && reply->metrics[i].name[0]; i++)
        set_number(json_ensure_object(record, "metrics"), PROCESS_TEXT(reply->metrics[i].name),
                   reply->metrics[i].value);
}

json_t *sample_record_facts(struct reply *reply) {
    json_t *facts = json_object();
    for (size_t i = 0; i < MOST_NOTES && reply->facts[i].name[0]; i++)
        json_object_set_new(facts, PROCESS_TEXT(reply->facts[i].name),
                            json_string(PROCESS_TEXT(reply->facts[i].value)));
    return facts;
}

uint32_t sample_record_epochs(const json_t *record, const struct workload *workload) {
    size_t done = json_array_size(json_object_get(record, "epochs"));
    bool stopped = workload->target_accuracy > 0 && done > 0 && done < workload->epochs;
    return stopped ? (uint32_t)done : workload->epochs;
}

struct outcome sample_record_outcome(const json_t *record, const struct workload *workload) {
    uint32_t epochs = sample_record_epochs(record, workload);
    struct outcome outcome = outcome_create(epochs);
    outcome.measures[OUTCOME_LOSS] = json_get_number(record, "test_loss");
    outcome.measures[OUTCOME_ACCURACY] = json_get_number(record, "test_accuracy");
    outcome.measures[OUTCOME_TRAVEL] = json_get_number(record, "travel");
    for (size_t i = 0; i < epochs; i++) {
        const json_t *epoch = json_array_get(json_object_get(record, "epochs"), i);
        outcome_epoch(&outcome, i)[OUTCOME_LOSS] = json_get_number(epoch, "loss");
        outcome_epoch(&outcome, i)[OUTCOME_ACCURACY] = json_get_number(epoch, "accuracy");
    }
    return outcome;
}

char *sample_record_fault(const json_t *record, const struct workload *workload) {
    double stuck = json_get_number(record, "stuck_units");
    double mispredicted = json_get_number(record, "mispredicted");
    if (isnan(json_get_number(record, "test_loss")))
        return text_copy("a weight is not finite (NaN or infinity)");
    if (stuck > 0)
        return text_format("%.0f hidden unit%s never updated", stuck,
                           stuck > 1 ? "s were" : " was");
    if (mispredicted > MOST_MISPREDICTED * workload->dataset->test.count)
        return text_format("evaluate gave %.0f of %u test images a class that the returned weights "
                           "do not give",
                           mispredicted, workload->dataset->test.count);
    return NULL;
}
