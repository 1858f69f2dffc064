#include "check/check_cache.h"

#include "base/memory.h"
#include "check/reference_store.h"

#define MOST_BYTES ((size_t)1 << 30)

/* It has one of the three. */
struct entry {
    struct check check;
    struct training training;
    struct score score;
};

static void free_entry(void *user) {
    struct entry *entry = user;
    check_free(&entry->check);
    training_free(&entry->training);
    free(entry);
}

static struct entry *find(const struct check_cache *cache, const char *key) {
    return cache->entries ? g_hash_table_lookup(cache->entries, key) : NULL;
}

static struct entry *add(struct check_cache *cache, const char *key, struct entry entry) {
    if (!cache->entries)
        cache->entries = g_hash_table_new_full(NULL, NULL, NULL, free_entry);
    cache->bytes += sizeof entry +
                    (size_t)entry.check.calls * entry.check.count * sizeof(uint32_t) +
                    (2 * entry.check.start.count + entry.training.update.count) * sizeof(double);
    g_hash_table_insert(cache->entries, (void *)key, g_memdup2(&entry, sizeof entry));
    return find(cache, key);
}

const struct check *check_cache_draw(struct check_cache *cache, const struct workload *workload,
                                     unsigned draw) {
    struct reference named = {*workload, .trial = draw};
    named.workload.rate = named.workload.target_accuracy = named.workload.epochs = 0;
    const char *key = reference_store_key(&named);
    struct entry drawn = {0}, *known = find(cache, key);
    if (!known)
        check_draw(&drawn.check, workload, draw);
    return &(known ? known : add(cache, key, drawn))->check;
}

struct score check_cache_score(struct check_cache *cache, const struct weights *weights,
                               const struct dataset *dataset, const uint32_t *predictions,
                               struct checksum *checksum) {
    *checksum = checksum_of_bytes(weights->w1, weights->count * sizeof(double));
    struct checksum predicted =
        predictions ? checksum_of_bytes(predictions, dataset->test.count * sizeof *predictions)
                    : *checksum;
    const char *key =
        intern_format("%s %s %s", dataset->checksum.hex, checksum->hex, predicted.hex);
    if (!find(cache, key))
        add(cache, key, (struct entry){.score = score_weights(weights, dataset, predictions)});
    return find(cache, key)->score;
}

static bool is_at_hand(struct check_cache *cache, const struct reference *reference) {
    const char *key = reference_store_key(reference);
    struct entry stored = {0};
    return find(cache, key) ||
           (reference_store_read(reference, &stored.training) && add(cache, key, stored));
}

static void make(struct check_cache *cache, struct reference wanted) {
    size_t room = reference_store_room(&wanted), count = 1;
    g_autofree struct reference *runs = memory_zeroed(room, sizeof *runs);
    g_autoptr(GHashTable) chosen = intern_table();
    runs[0] = wanted;
    g_hash_table_add(chosen, (void *)reference_store_key(&wanted));
    while (count < room && cache->expected.length > 0 && cache->bytes < MOST_BYTES) {
        g_autofree struct reference *next = g_queue_pop_head(&cache->expected);
        if (is_at_hand(cache, next) || !g_hash_table_add(chosen, (void *)reference_store_key(next)))
            continue;
        size_t its_room = reference_store_room(next);
        room = MIN(room, its_room);
        if (count < room)
            runs[count++] = *next;
    }
    if (cache->on_reference)
        cache->on_reference(cache->user);
    g_autofree struct training *made = memory_zeroed(count, sizeof *made);
    bool are_whole = reference_store_make(runs, made, count);
    for (size_t i = 0; i < count; i++) {
        if (are_whole)
            add(cache, reference_store_key(&runs[i]), (struct entry){.training = made[i]});
        else
            training_free(&made[i]);
    }
}

const struct training *check_cache_reference(struct check_cache *cache,
                                             struct reference reference) {
    if (!is_at_hand(cache, &reference))
        make(cache, reference);
    const struct entry *entry = find(cache, reference_store_key(&reference));
    return entry ? &entry->training : NULL;
}

void check_cache_expect(struct check_cache *cache, struct reference reference, bool soon) {
    g_queue_push_nth(&cache->expected, g_memdup2(&reference, sizeof reference), soon ? 0 : -1);
}

void check_cache_trim(struct check_cache *cache) {
    if (cache->bytes < MOST_BYTES)
        return;
    g_hash_table_remove_all(cache->entries);
    cache->bytes = 0;
}

void check_cache_free(struct check_cache *cache) {
    g_clear_pointer(&cache->entries, g_hash_table_unref);
    g_queue_clear_full(&cache->expected, g_free);
}
