#include "regression/suspects.h"

#include "analysis/suspicion.h"
#include "regression/baseline.h"
#include "regression/keeping.h"
#include "regression/nights.h"
#include "results/cell.h"
#include "results/fingerprint.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const json_t *build_of(const json_t *night, const json_t *cell) {
    return json_object_get(json_object_get(night, "plugins"), cell_variant(cell));
}

static bool is_same_build(const json_t *a, const json_t *b) {
    return json_equal(json_object_get(a, "checksum"), json_object_get(b, "checksum"));
}

bool suspects_is_worse(const struct evidence *evidence, const json_t *cell, const json_t *pinned) {
    return !cell_is_timed(cell) || (cell_is(pinned, STATUS_OK) && !cell_is(cell, STATUS_OK)) ||
           cell_lost_accuracy(cell, pinned, result_datasets(evidence->result));
}

void suspects_keep(const struct evidence *evidence, const json_t *build) {
    json_object_set_new(evidence->needed, json_get_text(build, "checksum", ""), json_true());
}

char *suspects_machine_changes(const json_t *pinned, const json_t *result, const json_t *cell) {
    char *changes = NULL;
    fingerprint_add_changes(&changes, result_machine(NULL, pinned), result_machine(result, cell));
    if (json_object_get(cell, "facts"))
        fingerprint_add_changes(&changes, json_object_get(pinned, "facts"),
                                json_object_get(cell, "facts"));
    return changes;
}

/* The last nights since the cell was pinned on which it passed, the newest first. A slowdown thus
 * never becomes the norm by lasting. */
static size_t find_recent(const struct evidence *evidence, const json_t *cell, const char *key,
                          const json_t *origin, struct opponent *recent) {
    size_t count = 0;
    for (size_t i = json_array_size(evidence->nights);
         i-- > 0 && count < SUSPICION_RECENT_NIGHTS;) {
        const json_t *night = json_array_get(evidence->nights, i);
        const json_t *summary = json_object_get(json_object_get(night, "cells"), key);
        const char *file = json_get_text(night, "file", "");
        bool is_origin = strcmp(file, json_get_text(origin, "night", "")) == 0;
        if (strcmp(json_get_text(night, "started", ""), json_get_text(origin, "started", "")) < 0)
            break;
        if (!isnan(nights_train_s(night, key)) &&
            (is_origin || !json_is_true(json_array_get(summary, NIGHT_FAILED_THE_CHECK))))
            recent[count++] =
                (struct opponent){"a recent night", file, json_get_text(night, "commit", ""),
                                  build_of(night, cell), nights_train_s(night, key)};
        if (is_origin)
            break;
    }
    return count;
}

/* A machine that got faster, or changed at all, could hide a slower build. */
static bool may_be_hidden(const struct evidence *evidence, const json_t *cell,
                          const struct suspect *suspect, double tonight_s) {
    char *changes = suspects_machine_changes(suspect->pinned, evidence->result, cell);
    bool has_changed = changes != NULL;
    free(changes);
    return !is_same_build(suspect->baseline.build, build_of(evidence->result, cell)) &&
           (has_changed ||
            suspicion_is_far_faster(tonight_s, suspect->baseline.train_s, evidence->threshold));
}

static void choose_duels(const struct evidence *evidence, const json_t *cell,
                         const struct opponent *typical, struct suspect *suspect) {
    struct error unused;
    double tonight_s = cell_summary(cell, "train_s").median, threshold = evidence->threshold;
    bool by_baseline = suspicion_is_slower(tonight_s, suspect->baseline.train_s, threshold) ||
                       may_be_hidden(evidence, cell, suspect, tonight_s);
    bool by_recent = typical && suspicion_is_slower(tonight_s, typical->train_s, threshold);
    /* That night is no opponent of its own if it had the baseline's build, or one that is gone. */
    bool is_own = by_recent && !is_same_build(typical->build, suspect->baseline.build) &&
                  keeping_has(evidence->archive, typical->build, &unused);
    if (by_baseline || (by_recent && !is_own))
        suspect->duels[suspect->duel_count++] = suspect->baseline;
    if (is_own)
        suspect->duels[suspect->duel_count++] = *typical;
}

struct suspect suspects_examine(const struct evidence *evidence, const json_t *cell) {
    char *key = cell_key(cell);
    const json_t *pinned = json_object_get(evidence->pinned, key),
                 *origin = baseline_origin(pinned);
    struct opponent recent[SUSPICION_RECENT_NIGHTS];
    double recent_s[SUSPICION_RECENT_NIGHTS];
    size_t count = pinned ? find_recent(evidence, cell, key, origin, recent) : 0;
    free(key);
    if (!pinned)
        return (struct suspect){0};
    for (size_t i = 0; i < count; i++) {
        recent_s[i] = recent[i].train_s;
        suspects_keep(evidence, recent[i].build);
    }
    struct suspect suspect = {.pinned = pinned,
                              .is_worse = suspects_is_worse(evidence, cell, pinned),
                              .baseline = {"the baseline", json_get_text(origin, "night", ""),
                                           json_get_text(origin, "commit", ""),
                                           json_object_get(origin, "plugin"),
                                           cell_summary(pinned, "train_s").median}};
    if (cell_is_timed(cell))
        choose_duels(evidence, cell,
                     count ? &recent[suspicion_typical_night(recent_s, count, evidence->threshold)]
                           : NULL,
                     &suspect);
    return suspect;
}
