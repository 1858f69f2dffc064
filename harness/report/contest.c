#include "report/contest.h"

#include "base/memory.h"
#include "results/published.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const contest_peers[CONTEST_PEERS] = {"jax", "openblas", "pytorch"};

/* CONTEST_PEERS if it is none of them. */
static size_t peer_of(const struct view_entry *entry) {
    size_t peer = 0;
    while (peer < CONTEST_PEERS && strcmp(cell_variant(entry->cell), contest_peers[peer]) != 0)
        peer++;
    return peer;
}

/* A plugin need not say where it ran, but the harness records any card that it used. */
static bool ran_on_gpu(const struct view_entry *entry) {
    const char *device = json_get_text(json_object_get(entry->cell, "facts"), "device", NULL);
    const json_t *sample = json_array_get(cell_samples(entry->cell), 0);
    return device ? strcmp(device, "cpu") != 0 : json_is_object(json_object_get(sample, "gpu"));
}

static double threads_of(const struct view_entry *entry) {
    return json_get_number(cell_params(entry->cell), "threads");
}

static void keep_faster(const struct view_entry **kept, const struct view_entry *entry) {
    if (!*kept || entry->train_s.median < (*kept)->train_s.median)
        *kept = entry;
}

static void consider(struct contest *contest, const struct view_entry *rival) {
    const struct view_entry *entry = contest->entry;
    if (rival->batch != entry->batch || ran_on_gpu(rival) != contest->on_gpu ||
        (!contest->on_gpu && threads_of(rival) != threads_of(entry)))
        return;
    keep_faster(&contest->best[peer_of(rival)], rival);
    keep_faster(&contest->fastest, rival);
    if (strcmp(cell_precision(rival->cell), cell_precision(entry->cell)) == 0)
        keep_faster(&contest->fastest_alike, rival);
}

/* Fills `peers` from the setting that starts at `first`, and returns their number. */
static size_t find_peers(const struct view *view, const struct view_entry *first,
                         const struct view_entry **peers) {
    size_t count = 0;
    for (const struct view_entry *entry = first;
         entry < view->entries + view->count && entry->setting == first->setting; entry++)
        if (cell_is(entry->cell, STATUS_OK) && peer_of(entry) < CONTEST_PEERS)
            peers[count++] = entry;
    return count;
}

struct contest *contest_find_all(const struct view *view, size_t *count) {
    struct contest *contests = memory_zeroed(view->count, sizeof *contests);
    const struct view_entry **peers = memory_zeroed(view->count, sizeof(struct view_entry *));
    size_t peer_count = 0;
    *count = 0;
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        if (entry == view->entries || entry[-1].setting != entry->setting)
            peer_count = find_peers(view, entry, peers);
        if (!cell_is(entry->cell, STATUS_OK) || peer_of(entry) < CONTEST_PEERS ||
            published_for_variant(cell_variant(entry->cell)) || entry->is_experiment)
            continue;
        struct contest contest = {.entry = entry, .on_gpu = ran_on_gpu(entry)};
        for (size_t i = 0; i < peer_count; i++)
            consider(&contest, peers[i]);
        if (contest.fastest)
            contests[(*count)++] = contest;
    }
    free(peers);
    return contests;
}

double contest_lead(const struct contest *contest, const struct view_entry *rival) {
    return rival ? rival->train_s.median / contest->entry->train_s.median : NAN;
}
