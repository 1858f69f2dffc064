#include "regression/build_duel.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "cell/record.h"
#include "regression/comparison.h"
#include "regression/own_files.h"
#include "regression/rerun.h"
#include "sweep/layout.h"
#include "sweep/profile_record.h"

#include <assert.h>

enum { PROFILED_RUNS = 3 };

static bool plan_side(const struct build_duel *duel, const char *path, struct plan *plan,
                      struct error *error) {
    AUTO(spec_free) struct spec spec = {0};
    FOR_EACH (key, duel->keys ? duel->keys->entries : NULL, duel->keys->count) {
        if (strcmp(key->key, "variant") == 0)
            return error_set(error, "%s: the variants of a duel are its two builds", key->where);
        APPEND(spec.overrides.entries, spec.overrides.count) = *key;
    }
    const char *quote = strchr(path, '"') ? "'" : "\""; /* so that it is a list of one */
    g_autofree char *resolved = file_resolve(".", path);
    g_autofree char *quoted = g_strconcat(quote, resolved, quote, NULL);
    struct spec_section *section = spec_add_section(&spec, "the duel");
    return spec_add_entry(section, "variant", quoted, section->where, ".", error) &&
           (duel->make_plan ? duel->make_plan : plan_build)(plan, &spec, error);
}

/* Cells are matched by their params, whatever the two builds call themselves. */
static void rename_plan(struct plan *plan, const char *name) {
    FOR_EACH (planned, plan->cells, plan->count)
        planned->params.variant = planned->plugin->name = name;
}

static void keep_only(struct plan *plan, const struct cell_params *only) {
    unsigned affects = AFFECTS_IDENTITY & ~AFFECTS_VARIANT;
    size_t kept = 0;
    FOR_EACH (planned, plan->cells, plan->count)
        if (!only || params_group(&planned->params, affects) == params_group(only, affects))
            plan->cells[kept++] = *planned;
    plan->count = kept;
}

struct arena {
    struct build_duel *duel;
    struct plan old, new;
};

/* For a cell of the new build. The old side is empty if that build lacks the cell. */
static struct bout bout_of(const struct arena *arena, const struct cell *cell) {
    const struct result *old = arena->duel->old, *new = arena->duel->new;
    struct cell *before = result_find(old, cell->key);
    size_t index = (size_t)(cell - new->cells);
    assert(arena->new.cells);
    return (struct bout){.old = {before ? &arena->old.cells[before - old->cells] : NULL, before},
                         .new = {&arena->new.cells[index], &new->cells[index]}};
}

static bool can_run(struct bout_side side) {
    return side.cell && side.cell->status == CELL_PENDING;
}

/* A cell that has no opponent still needs its status. */
static bool sample_once(struct bout_side side, struct check_cache *cache, struct error *error) {
    double unused;
    return !can_run(side) || interrupt_signal() ||
           sample_add_to(side.cell, side.planned, cache, &unused, error);
}

static bool fight(const struct arena *arena, double threshold, struct duel *duels,
                  struct error *error) {
    const struct build_duel *duel = arena->duel;
    AUTO(check_cache_free) struct check_cache cache = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < duel->new->count && !interrupt_signal(); i++) {
        struct bout bout = bout_of(arena, &duel->new->cells[i]);
        bout.threshold = threshold;
        bout.duels = duel->new->count;
        bout.duel.least_pairs = bout.new.planned->params.stopping.repeats;
        bout.duel.proves_gains = duel->explains;
        if (duel->announce && can_run(bout.new))
            duel->announce(bout.new.cell);
        ok = (!can_run(bout.old) || !can_run(bout.new) || rerun_duel(&bout, &cache, error)) &&
             sample_once(bout.new, &cache, error);
        duels[i] = bout.duel;
    }
    for (size_t i = 0; ok && i < duel->old->count; i++)
        ok = sample_once((struct bout_side){&arena->old.cells[i], &duel->old->cells[i]}, &cache,
                         error);
    return ok;
}

/* The cell keeps its quickest profile, which is the least disturbed. */
static bool profile_once(struct bout_side side, struct check_cache *cache, const char *folder,
                         struct error *error) {
    AUTO(sampler_free) struct sampler sampler = {.cache = cache};
    json_auto_t *profile = NULL;
    bool ok = profile_record_take(&sampler, side.planned, side.cell,
                                  intern_join(folder, "/", "duel.json"), false, &profile, error);
    if (profile && (!(side.cell->profile.timed_s > 0) ||
                    record_timed_s(profile) < side.cell->profile.timed_s)) {
        json_object_set(side.cell->record, "profile", profile);
        record_read_outcome(side.cell);
    }
    return ok;
}

static bool profile_bout(const struct bout *bout, struct error *error) {
    g_autoptr(GError) fault = NULL;
    g_autofree char *folder = g_dir_make_tmp("mlpbench-XXXXXX", &fault);
    if (!folder)
        return error_set(error, "cannot make a folder for the profiles: %s", fault->message);
    AUTO(check_cache_free) struct check_cache cache = {0};
    bool ok = true;
    for (int run = 0; ok && run < 2 * PROFILED_RUNS && !interrupt_signal(); run++)
        ok = profile_once(run % 2 ? bout->new : bout->old, &cache, folder, error);
    file_remove_tree(folder);
    return ok;
}

static bool profile_losers(const struct arena *arena, const struct duel *duels,
                           struct error *error) {
    const struct result *new = arena->duel->new;
    bool ok = true;
    for (size_t i = 0; ok && arena->duel->explains && i < new->count; i++) {
        struct bout bout = bout_of(arena, &new->cells[i]);
        if (bout.old.cell && duels[i].verdict == DUEL_SLOWER)
            ok = profile_bout(&bout, error);
    }
    return ok;
}

/* A duel is blind to a file that both builds load. That is an error if `other` has its own. */
static bool check_shared(const struct plugin *owner, const struct plugin *other,
                         struct findings *findings, struct error *error) {
    struct own_root root = own_files_root(owner), other_root = own_files_root(other);
    FOR_EACH (path, owner->loaded && other->loaded ? other->loaded->paths : NULL,
              other->loaded->count) {
        const char *place = own_files_place(root, *path);
        if (!place || place == root.plugin || !g_hash_table_contains(owner->loaded->seen, *path))
            continue;
        const char *twin = intern_join(other_root.folder, "/", place);
        struct checksum loaded, own;
        if (checksum_of_file(&loaded, *path, error) && checksum_of_file(&own, twin, error)) {
            if (strcmp(loaded.hex, own.hex) != 0)
                return error_set(error,
                                 "%s loads %s in place of its own %s; make it find that through "
                                 "$ORIGIN or its own path, and not through the environment",
                                 other->path, *path, twin);
            if (root.folder != other_root.folder)
                continue;
        }
        findings_note(findings, intern_format("Both builds load the same %s, so no change in it "
                                              "is measured.",
                                              place));
    }
    return true;
}

static enum build_verdict verdict_of(const struct findings *findings) {
    bool is_broken = false, is_undecided = false;
    FOR_EACH (row, findings->rows, findings->count) {
        if (row->fails && row->ratio > 0)
            return BUILD_SLOWER;
        is_broken |= row->fails;
        is_undecided |= findings_row_is(row, VERDICT_INCONCLUSIVE);
    }
    return is_broken ? BUILD_BROKEN : is_undecided ? BUILD_UNDECIDED : BUILD_NO_WORSE;
}

static bool judge(struct build_duel *duel, const struct duel *duels, struct findings *findings,
                  struct error *error) {
    struct comparison comparison = {.base = duel->old,
                                    .result = duel->new,
                                    .base_name = duel->old_path,
                                    .name = duel->new_path,
                                    .any_machine = true,
                                    .duels = duels};
    if (duel->gated)
        memcpy(comparison.gated, duel->gated, sizeof comparison.gated);
    if (!comparison_make(&comparison, findings, error))
        return false;
    duel->verdict = verdict_of(findings);
    findings_note(findings,
                  intern_format("Base is %s and New is %s, run in turn on %s. Ratio is the median "
                                "over the pairs. The threshold is %g%%.",
                                duel->old_path, duel->new_path, duel->new->machine_name,
                                100 * findings->threshold));
    return true;
}

static bool run_arena(struct arena *arena, struct findings *findings, struct error *error) {
    struct build_duel *duel = arena->duel;
    rename_plan(&arena->old, arena->new.catalog.plugins->name);
    keep_only(&arena->old, duel->only);
    keep_only(&arena->new, duel->only);
    duel->old = layout_new(&arena->old);
    duel->new = layout_new(&arena->new);
    g_autofree struct duel *duels = memory_zeroed(duel->new->count, sizeof *duels);
    return fight(arena, findings->threshold, duels, error) && profile_losers(arena, duels, error) &&
           (!interrupt_signal() || error_set(error, "interrupted")) &&
           check_shared(arena->new.catalog.plugins, arena->old.catalog.plugins, findings, error) &&
           check_shared(arena->old.catalog.plugins, arena->new.catalog.plugins, findings, error) &&
           judge(duel, duels, findings, error);
}

bool build_duel_run(struct build_duel *duel, struct findings *findings, struct error *error) {
    struct arena arena = {.duel = duel};
    bool ok = plan_side(duel, duel->old_path, &arena.old, error) &&
              plan_side(duel, duel->new_path, &arena.new, error) &&
              run_arena(&arena, findings, error);
    plan_free(&arena.old);
    plan_free(&arena.new);
    return ok;
}

void build_duel_free(struct build_duel *duel) {
    result_free(&duel->old);
    result_free(&duel->new);
}
