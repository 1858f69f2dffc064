#include "regression/suspects.h"

#include "analysis/suspicion.h"
#include "regression/plugin_archive.h"
#include "results/fingerprint.h"

const json_t *suspects_plugin_member(const struct cell *cell, const char *name) {
    return json_object_get(result_plugin_entry(cell->result->document, cell->record), name);
}

/* That a build starts or stops loading a library is no change of the machine. */
static const char *installed_changes(const struct suspect *suspect) {
    json_auto_t *then = json_copy((json_t *)suspects_plugin_member(suspect->pinned, "installed"));
    json_auto_t *now = json_copy(then);
    json_object_update_existing(now, (json_t *)suspects_plugin_member(suspect->cell, "installed"));
    return fingerprint_changes(then, now);
}

const char *suspects_machine_changes(const struct suspect *suspect) {
    const struct cell *cell = suspect->cell, *pinned = suspect->pinned;
    const char *changes =
        intern_join(fingerprint_changes(pinned->machine, cell->machine), "; ",
                    cell->facts ? fingerprint_changes(pinned->facts, cell->facts) : "");
    return intern_join(changes, "; ", installed_changes(suspect));
}

/* This machine's last nights since the cell was pinned on which it passed, the newest first. A
 * slowdown thus never becomes the norm by lasting. */
static size_t find_recent(const struct nights *nights, const struct suspect *suspect,
                          struct opponent *recent) {
    const char *variant = suspect->cell->params.variant;
    size_t count = 0;
    for (size_t i = nights->count; i-- > 0 && count < SUSPICION_RECENT_NIGHTS;) {
        const struct night *night = &nights->items[i];
        const struct night_cell *then = g_hash_table_lookup(night->by_key, suspect->cell->key);
        bool is_origin = strcmp(night->file, suspect->baseline.night) == 0;
        if (strcmp(night->started, suspect->pinned->pinned.started) < 0)
            break;
        if (then && then->machine == suspect->cell->machine_name && then->time_s > 0 &&
            (is_origin || !then->failed_nightly))
            recent[count++] = (struct opponent){"a recent night",
                                                night->file,
                                                night->commit,
                                                {settings_get(night->plugin_files, variant),
                                                 settings_get(night->plugin_checksums, variant)},
                                                then->time_s};
        if (is_origin)
            break;
    }
    return count;
}

static void choose_duels(const struct evidence *evidence, const struct opponent *recent,
                         const struct suspicion_times *times, struct suspect *suspect) {
    struct error unused;
    const struct opponent *baseline = &suspect->baseline;
    double tonight_s = times->tonight_s, threshold = evidence->threshold;
    const struct opponent *typical =
        times->recent_count ? &recent[suspicion_typical_night(times, threshold)] : NULL;
    /* A machine that is unsteady, or changed at all, could hide a slower build. */
    bool may_be_hidden =
        baseline->build.checksum != suspect->cell->build.checksum &&
        (*suspects_machine_changes(suspect) || suspicion_may_hide_slowdown(times, threshold));
    bool by_baseline = suspicion_is_slower(tonight_s, baseline->time_s, threshold) || may_be_hidden;
    bool by_recent = typical && suspicion_is_slower(tonight_s, typical->time_s, threshold);
    /* That night is no opponent of its own if it had the baseline's build, or one that is gone. */
    bool is_own = by_recent && typical->build.checksum != baseline->build.checksum &&
                  plugin_archive_has(evidence->history, typical->build, &unused);
    if (by_baseline || (by_recent && !is_own))
        suspect->duels[suspect->duel_count++] = *baseline;
    if (is_own)
        suspect->duels[suspect->duel_count++] = *typical;
}

struct suspect suspects_examine(const struct evidence *evidence, const struct cell *cell) {
    const struct cell *pinned = result_find(evidence->baseline, cell->key);
    if (!pinned)
        return (struct suspect){.cell = cell};
    struct suspect suspect = {cell, pinned, cell_is_worse(cell, pinned),
                              .baseline = {"the baseline", pinned->pinned.night,
                                           pinned->pinned.commit, pinned->build,
                                           cell_median(pinned, cell_time(pinned))}};
    struct opponent recent[SUSPICION_RECENT_NIGHTS];
    size_t count = 0;
    g_autofree double *samples_s = cell_positive_values(pinned, cell_time(pinned), &count);
    struct suspicion_times times = {
        .tonight_s = cell_median(cell, cell_time(cell)),
        .baseline_s = suspect.baseline.time_s,
        .recent_count = find_recent(&evidence->nights, &suspect, recent),
        .samples_s = samples_s,
        .sample_count = count,
    };
    for (size_t i = 0; i < times.recent_count; i++) {
        times.recent_s[i] = recent[i].time_s;
        g_hash_table_add(evidence->needed, (void *)recent[i].build.checksum);
    }
    if (cell_is_timed(cell))
        choose_duels(evidence, recent, &times, &suspect);
    return suspect;
}
