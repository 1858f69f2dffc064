#include "check/memo.h"

#include "base/memory.h"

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
    const char *key = intern_join(checksum->hex, "", predicted.hex);
    memo->scores = memo->scores ? memo->scores : g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!g_hash_table_contains(memo->scores, key)) {
        struct score score = score_weights(weights, dataset, predictions);
        g_hash_table_insert(memo->scores, (void *)key, g_memdup2(&score, sizeof score));
    }
    return *(struct score *)g_hash_table_lookup(memo->scores, key);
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
    g_clear_pointer(&memo->scores, g_hash_table_unref);
}
