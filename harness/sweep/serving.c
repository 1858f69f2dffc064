#include "sweep/serving.h"

#include "cell/precision.h"
#include "sweep/sample_record.h"
#include "workload/served_weights.h"

#include <mlpbench/variant.h>

enum process_outcome serving_run(struct attempt *attempt, struct process *process) {
    const struct dataset *dataset = attempt->workload->dataset;
    enum process_outcome outcome = process_command(process, COMMAND_PREPARE);
    if (outcome != PROCESS_DONE)
        return outcome;
    memset(attempt->arrays.answers.bits, 0,
           answer_set_bytes(dataset->test.count, dataset->classes));
    /* Ours stay here, where the plugin cannot reach them. */
    weights_free(&attempt->served);
    attempt->served = weights_create(attempt->workload->shape);
    served_weights_make(attempt->workload, &attempt->served);
    weights_copy(&attempt->arrays.weights, &attempt->served);
    return process_command(process, COMMAND_ANSWER);
}

/* Twice the format's largest relative error. Long sums in fp32 lose some bits more. */
static double rounding_of(const char *precision) {
    return precision_named(precision) == MLPBENCH_BF16        ? 0x1p-7
           : precision_is_reduced(precision_named(precision)) ? 0x1p-10
                                                              : 0x1p-18;
}

static const char *describe(struct wrong_answers wrong, uint32_t classes) {
    const char *first =
        wrong.answer < classes
            ? intern_format("got class %u, where the weights give %u", wrong.answer, wrong.best)
            : "got no answer, or one that is no class";
    return intern_format("%zu test image%s had an answer that no rounding explains; image %zu %s",
                         wrong.images, wrong.images > 1 ? "s" : "", wrong.image, first);
}

void serving_record(struct attempt *attempt) {
    const struct workload *workload = attempt->workload;
    const struct reply *reply = attempt->reply;
    json_t *record = attempt->record;
    struct wrong_answers wrong;
    struct score score = score_answers(&attempt->served, workload->dataset, attempt->arrays.answers,
                                       rounding_of(attempt->planned->params.precision), &wrong);
    attempt->answer_fault = wrong.images ? describe(wrong, workload->dataset->classes) : NULL;
    weights_copy(&attempt->arrays.weights, &attempt->served);
    measures_set(record, MEASURE_LATENCY_S, reply->latencies.median_s);
    measures_set(record, MEASURE_LATENCY_P99_S, reply->latencies.p99_s);
    measures_set(record, MEASURE_IMAGES_PER_S, workload->request_rows / reply->latencies.mean_s);
    measures_set(record, MEASURE_REQUESTS, reply->requests);
    measures_set(record, MEASURE_REQUESTS_S, reply->spans[SPAN_TRAIN].wall_s);
    measures_set(record, MEASURE_MISPREDICTED, (double)wrong.images);
    measures_set(record, MEASURE_TEST_ACCURACY, score.accuracy);
    measures_set(record, MEASURE_TEST_LOSS, score.loss);
    sample_record_fill_process(attempt);
}
