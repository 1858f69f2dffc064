#include "regression/bisect_builds.h"

#include "base/file.h"
#include "regression/build_duel.h"

/* The good build, and the last few, among which the culprit and its parent usually are. */
enum { MOST_KEPT_BUILDS = 5 };

/* What follows the folder in that path, or NULL if it is not inside. */
static const char *inside(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool builds_name_plugin(struct builds *builds, const char *path, struct error *error) {
    const char *top = builds->repository->top;
    g_autofree char *resolved =
        file_resolve(intern_join(top, "/", builds->repository->prefix), path);
    g_autofree char *whole = g_canonicalize_filename(resolved, NULL);
    /* It need not exist, and the way to the repository may have links. */
    for (char *slash = whole; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(whole, (size_t)(slash - whole));
        g_autofree char *real = realpath(folder, NULL);
        if (real && (strcmp(real, top) == 0 || inside(top, real))) {
            builds->plugin =
                intern_join(inside(top, real) ? inside(top, real) : "", "/", slash + 1);
            return true;
        }
    }
    return error_set(error, "%s is not inside the repository %s, so no commit could change it",
                     path, top);
}

static const char *folder_of(const struct builds *builds, const char *commit) {
    return intern_join(builds->repository->workspace->folder, "/", commit);
}

static const char *plugin_of(const struct builds *builds, const char *commit) {
    return intern_join(folder_of(builds, commit), "/", builds->plugin);
}

/* Why the copy gives no plugin, or NULL if it does. */
static const char *make(const struct builds *builds, const char *commit) {
    const struct repository *repository = builds->repository;
    const char *top = folder_of(builds, commit),
               *folder = intern_join(top, "/", repository->prefix);
    const char *const words[] = {"/bin/sh", "-c", builds->command, NULL};
    struct error error;
    if (builds->command &&
        (!file_make_folders(folder, &error) ||
         !workspace_run(repository->workspace, folder, words, repository->environment, &error)))
        return intern_format("%.12s does not build: %s", commit, error.text);
    g_autofree char *real = realpath(plugin_of(builds, commit), NULL);
    if (!real)
        return intern_format("%.12s has no %s%s", commit, builds->plugin,
                             builds->command ? " after its build" : "");
    return inside(top, real) ? NULL
                             : intern_format("in %.12s, %s is a link to outside the checkout",
                                             commit, builds->plugin);
}

/* Sets *obstacle if the commit is at fault, and fails if anything else is. */
static bool provide(struct builds *builds, const char *commit, const char **obstacle,
                    struct error *error) {
    if (!g_queue_remove(&builds->kept, commit)) {
        if (builds->kept.length == MOST_KEPT_BUILDS)
            file_remove_tree(folder_of(builds, g_queue_pop_tail(&builds->kept)));
        if (builds->announce)
            builds->announce(builds, commit);
        if (!repository_check_out(builds->repository, commit, folder_of(builds, commit), error))
            return error_set(error, "cannot check out %.12s: %s", commit, error->text);
        *obstacle = make(builds, commit);
    }
    if (*obstacle)
        file_remove_tree(folder_of(builds, commit));
    else
        g_queue_push_head(&builds->kept, (void *)commit);
    return true;
}

static enum match_outcome outcome_of(const struct finding *row) {
    if (row->fails)
        return findings_row_is(row, VERDICT_SLOWER) ? MATCH_SLOWER : MATCH_BROKEN;
    if (findings_row_is(row, VERDICT_INCONCLUSIVE))
        return MATCH_UNDECIDED;
    return row->ratio > 0 ? MATCH_NO_WORSE : MATCH_NOT_RUN;
}

static bool is_worse(const struct finding *row, const struct finding *other) {
    enum match_outcome outcome = outcome_of(row), others = outcome_of(other);
    if (outcome == MATCH_NOT_RUN || others == MATCH_NOT_RUN)
        return outcome != MATCH_NOT_RUN;
    return outcome != others ? outcome > others : row->ratio > other->ratio;
}

static void take_row(struct match *match, GArray *pairs, const struct finding *row) {
    const json_t *duel = json_object_get(row->evidence, "duel");
    const json_t *old_s = json_object_get(duel, "old_s"), *new_s = json_object_get(duel, "new_s");
    for (size_t i = 0; i < json_array_size(old_s); i++) {
        double ratio = json_number_value(json_array_get(new_s, i)) /
                       json_number_value(json_array_get(old_s, i));
        g_array_append_val(pairs, ratio);
    }
    match->outcome = outcome_of(row);
    match->ratio = row->ratio, match->low = row->low, match->high = row->high;
    if (match->outcome == MATCH_BROKEN || !(row->ratio > 0))
        match->reason = intern_join(row->verdict, ": ", row->reason ? row->reason : "");
}

/* The copies are soon gone, so a path in one becomes COMMIT:PATH, as git would write it. */
static const char *in_terms_of_commits(const struct builds *builds, const char *text) {
    g_autofree char *folder = g_regex_escape_string(builds->repository->workspace->folder, -1);
    g_autoptr(GRegex) path =
        g_regex_new(intern_join(folder, "", "/(\\w{12})\\w+/"), G_REGEX_RAW, 0, NULL);
    g_autofree char *shortened = path ? g_regex_replace(path, text, -1, 0, "\\1:", 0, NULL) : NULL;
    return intern_format("%s", shortened ? shortened : text);
}

static void fight(struct builds *builds, struct match *match, GArray *pairs) {
    AUTO(build_duel_free)
    struct build_duel duel = {.old_path = plugin_of(builds, match->old),
                              .new_path = plugin_of(builds, match->commit),
                              .keys = builds->keys,
                              .only = builds->label ? &builds->cell : NULL,
                              .make_plan = builds->make_plan,
                              .announce = builds->announce_cell};
    AUTO(findings_free) struct findings findings = {.threshold = match->threshold};
    struct error error = {"it has no cell to compare"};
    const struct finding *worst = NULL;
    if (build_duel_run(&duel, &findings, &error))
        FOR_EACH (row, findings.rows, findings.count)
            worst = !worst || is_worse(row, worst) ? row : worst;
    if (!worst) {
        match->reason = in_terms_of_commits(builds, error.text);
        return;
    }
    take_row(match, pairs, worst);
    builds->label = builds->label ? builds->label : worst->cell->label;
    builds->cell = worst->cell->params;
}

bool builds_play(void *user, struct match *match, GArray *pairs, struct error *error) {
    struct builds *builds = user;
    if (!provide(builds, match->old, &match->reason, error) ||
        (!match->reason && !provide(builds, match->commit, &match->reason, error)))
        return false;
    if (!match->reason)
        fight(builds, match, pairs);
    return true;
}

void builds_free(struct builds *builds) {
    g_queue_clear(&builds->kept);
}
