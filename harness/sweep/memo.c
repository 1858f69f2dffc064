#include "sweep/memo.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

const struct check *memo_check(struct memo *memo, const struct workload *workload, unsigned draw) {
    if (!memo->checks[draw]) {
        memo->checks[draw] = memory_zeroed(1, sizeof(struct check));
        check_draw(memo->checks[draw], workload, draw);
    }
    return memo->checks[draw];
}

struct score memo_score(struct memo *memo, const struct weights *weights,
                        const struct dataset *dataset, const uint32_t *predictions,
                        struct checksum *checksum) {
    *checksum = checksum_of_bytes(weights->w1, weights->count * sizeof(double));
    struct checksum predicted =
        predictions ? checksum_of_bytes(predictions, dataset->test.count * sizeof *predictions)
                    : *checksum;
    char *key = text_format("%s%s", checksum->hex, predicted.hex);
    if (!memo->scores)
        memo->scores = json_object();
    if (!json_object_get(memo->scores, key)) {
        struct score score = score_weights(weights, dataset, predictions);
        json_object_set_new(memo->scores, key,
                            json_pack("{so so sI}", "accuracy", json_from_number(score.accuracy),
                                      "loss", json_from_number(score.loss), "mispredicted",
                                      (json_int_t)score.mispredicted));
    }
    const json_t *known = json_object_get(memo->scores, key);
    free(key);
    return (struct score){json_get_number(known, "accuracy"), json_get_number(known, "loss"),
                          (size_t)json_get_number(known, "mispredicted")};
}

size_t memo_bytes(const struct memo *memo) {
    size_t bytes = 0;
    for (size_t draw = 0; draw < CHECK_DRAWS; draw++) {
        const struct check *check = memo->checks[draw];
        if (check)
            bytes += 2 * check->start.count * sizeof(double) +
                     (size_t)check->calls * check->count * sizeof(uint32_t);
    }
    return bytes;
}

void memo_drop_checks(struct memo *memo) {
    for (size_t draw = 0; draw < CHECK_DRAWS; draw++) {
        if (memo->checks[draw])
            check_free(memo->checks[draw]);
        free(memo->checks[draw]);
        memo->checks[draw] = NULL;
    }
}

void memo_free(struct memo *memo) {
    memo_drop_checks(memo);
    json_decref(memo->scores);
    memo->scores = NULL;
}
