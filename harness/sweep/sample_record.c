#include "sweep/sample_record.h"

#include "base/resources.h"
#include "check/units.h"
#include "process/process.h"

#include <math.h>

/* The share of the test set that `evaluate` may get wrong beyond what rounding explains. */
#define MOST_MISPREDICTED 0.001

static void fill_epochs(struct attempt *attempt, const json_t *scores) {
    json_t *epochs = json_array();
    double train_s = 0;
    for (size_t i = 0; i < outcome_epochs(&attempt->training.outcome); i++) {
        const struct epoch_record *epoch = &attempt->arrays.epochs[i];
        outcome_epoch(&attempt->training.outcome, i)[OUTCOME_LOSS] = epoch->loss;
        outcome_epoch(&attempt->training.outcome, i)[OUTCOME_ACCURACY] = epoch->accuracy;
        json_t *own = json_pack("{so so}", "loss", json_from_number(epoch->loss), "accuracy",
                                json_from_number(epoch->accuracy));
        measures_set(own, MEASURE_TRAIN_S, epoch->seconds);
        train_s += measures_get(own, MEASURE_TRAIN_S);
        json_object_update(own, json_array_get(scores, i));
        json_array_append_new(epochs, own);
    }
    measures_set(attempt->record, MEASURE_TRAIN_S, train_s);
    json_object_set_new(attempt->record, "epochs", epochs);
}

static void fill_times(json_t *record, const struct span *spans, bool trained) {
    const struct {
        enum measure measure;
        bool is_always; /* also with task = infer */
        double seconds;
    } times[] = {
        {MEASURE_SETUP_S, true, spans[SPAN_SETUP].wall_s},
        {MEASURE_EVALUATE_S, false, spans[SPAN_EVALUATE].wall_s},
        {MEASURE_WEIGHTS_S, true, spans[SPAN_SET].wall_s + spans[SPAN_GET].wall_s},
        {MEASURE_GET_WEIGHTS_S, false, spans[SPAN_GET].wall_s},
        {MEASURE_COPY_S, false, spans[SPAN_COPY].wall_s},
        {MEASURE_SETUP_CPU_S, true, spans[SPAN_SETUP].cpu_s},
        {MEASURE_TRAIN_CPU_S, false, spans[SPAN_TRAIN].cpu_s},
        {MEASURE_EVALUATE_CPU_S, false, spans[SPAN_EVALUATE].cpu_s},
        {MEASURE_WEIGHTS_CPU_S, true, spans[SPAN_SET].cpu_s + spans[SPAN_GET].cpu_s},
        {MEASURE_BETWEEN_CPU_S, true, spans[SPAN_BETWEEN].cpu_s},
    };
    FOR_EACH (time, times, COUNT_OF(times))
        if (trained || time->is_always)
            measures_set(record, time->measure, fmax(0, time->seconds));
}

static void fill_score(struct attempt *attempt, size_t epochs, struct check_cache *cache) {
    json_t *record = attempt->record;
    const struct workload *workload = &attempt->trained;
    AUTO(weights_free) struct weights end = weights_clone(&attempt->arrays.weights);
    struct checksum checksum;
    struct score score =
        check_cache_score(cache, &end, workload->dataset, attempt->arrays.predictions, &checksum);
    attempt->training = training_of(workload, &end, score, epochs);
    AUTO(weights_free) struct weights start = weights_create(workload->shape);
    workload_start(workload, &start);
    measures_set(record, MEASURE_TEST_ACCURACY, score.accuracy);
    measures_set(record, MEASURE_TEST_LOSS, score.loss);
    if (workload->target_accuracy > 0)
        json_object_set_new(record, "reached_target",
                            json_boolean(score.accuracy >= workload->target_accuracy));
    json_object_set_new(record, "weights_checksum", json_string(checksum.hex));
    measures_set(record, MEASURE_TRAVEL, attempt->training.outcome.measures[OUTCOME_TRAVEL]);
    measures_set(record, MEASURE_STUCK_UNITS, (double)units_count_stuck(workload, &start, &end));
    measures_set(record, MEASURE_MISPREDICTED, (double)score.mispredicted);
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

void sample_record_fill(struct attempt *attempt, const json_t *scores, struct check_cache *cache) {
    json_t *record = attempt->record;
    fill_score(attempt, json_array_size(scores) ? json_array_size(scores) : attempt->trained.epochs,
               cache);
    fill_epochs(attempt, scores);
    sample_record_fill_process(attempt);
    measures_set(record, MEASURE_TOTAL_S,
                 measures_get(record, MEASURE_LOAD_S) + measures_get(record, MEASURE_SETUP_S) +
                     measures_get(record, MEASURE_TRAIN_S) +
                     measures_get(record, MEASURE_EVALUATE_S));
    measures_set(record, MEASURE_CHECK_ERROR, attempt->checked.error);
}

void sample_record_fill_process(const struct attempt *attempt) {
    json_t *record = attempt->record;
    struct reply *reply = attempt->reply;
    fill_times(record, reply->spans, attempt->workload->request_rows == 0);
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

const char *sample_record_fault(const json_t *record, const struct workload *workload) {
    double stuck = measures_get(record, MEASURE_STUCK_UNITS);
    double mispredicted = measures_get(record, MEASURE_MISPREDICTED);
    if (isnan(measures_get(record, MEASURE_TEST_LOSS)))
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
