#include "regression/advice.h"

#include "base/file.h"
#include "base/text.h"
#include "regression/own_files.h"

#include <math.h>

#define USUAL_THRESHOLD 0.05

static const char *for_shell(const char *word) {
    return intern_take(text_path_for_shell(word));
}

/* Quotes keep a value with a comma from being a list. */
static const char *with_key(const char *line, const char *name, const char *value, bool is_list) {
    const char *quote = !is_list || !strpbrk(value, ",;[\"'") ? ""
                        : strchr(value, '"')                  ? "'"
                                                              : "\"";
    const char *item = intern_take(g_strconcat(quote, value, quote, NULL));
    return intern_format("%s %s=%s", line, name,
                         *item == '-' ? intern_take(g_shell_quote(item)) : for_shell(item));
}

static const char *location_of(const struct plan *plan, const struct dataset *dataset) {
    const struct cached_dataset *item = plan->datasets.items;
    while (&item->dataset != dataset)
        item = item->next;
    return intern_take(g_canonicalize_filename(item->location, NULL));
}

/* No other build has this one's tuning, so its values are spelt out. */
static const char *with_keys(const char *line, const struct plan *plan,
                             const struct plan_cell *planned) {
    struct cell_params params = planned->params;
    params.tuned = TUNED_NO;
    if (params.train_samples == planned->workload.dataset->train.count)
        params.train_samples = 0;
    FOR_EACH (key, keys, key_count) {
        json_auto_t *value = params_get(&params, key);
        bool matters = (key->affects & AFFECTS_IDENTITY && key->affects != AFFECTS_VARIANT) ||
                       key->type == KEY_COMMAND;
        if (matters && value && !params_is_default(&params, key))
            line =
                with_key(line, key->name,
                         key->affects == AFFECTS_DATA ? location_of(plan, planned->workload.dataset)
                                                      : intern_take(json_to_text(value)),
                         key->type == KEY_TEXT);
    }
    FOR_EACH (option, planned->plugin->options, planned->plugin->option_count)
        if (strcmp(plan_option_value(planned, option), option->default_value) != 0)
            line = with_key(line, option->name, plan_option_value(planned, option), true);
    return line;
}

static const char *guess_build(const char *root, const char *plugin) {
    bool has_make = g_file_test(intern_join(root, "/", "Makefile"), G_FILE_TEST_EXISTS);
    bool has_cmake = g_file_test(intern_join(root, "/", "CMakeLists.txt"), G_FILE_TEST_EXISTS);
    const char *folder =
        for_shell(strchr(plugin, '/') ? intern_take(g_strndup(plugin, strcspn(plugin, "/"))) : ".");
    return has_cmake ? intern_format("cmake -B %s && cmake --build %s", folder, folder)
           : has_make || !file_is_python(plugin) ? "make"
                                                 : "true";
}

static void advise(const struct revision *revision, const struct plan *plan,
                   const struct plan_cell *planned, const char *against,
                   struct findings *findings) {
    struct own_root own = own_files_root(planned->plugin);
    const char *plugin = file_place_in(revision->root, intern_join(own.folder, "/", own.plugin));
    const char *good = revision_resolve(revision, against);
    if (!plugin || good == revision->commit)
        return;
    const char *line = intern_format(
        "mlpbench bisect %.12s %.12s %s --build %s", good ? good : "GOOD", revision->commit,
        for_shell(intern_join(".", "/", plugin)), for_shell(guess_build(revision->root, plugin)));
    line = with_keys(line, plan, planned);
    if (findings->threshold != USUAL_THRESHOLD)
        line = intern_format("%s --threshold %g%%", line, 100 * findings->threshold);
    const char *where = intern_take(realpath(".", NULL)) == revision->root
                            ? ""
                            : intern_format(" in %s", revision->root);
    findings_note(findings,
                  intern_format("To find the commit, %scheck the build command and run%s: %s",
                                good ? "" : "put a good one for GOOD, ", where, line));
}

static const char *opponent_of(const struct finding *row) {
    return json_get_text(json_object_get(row->evidence, "against"), "commit", NULL);
}

void advice_on_bisecting(const struct revision *revision, const struct plan *plan,
                         struct findings *findings) {
    for (const struct plugin *plugin = plan->catalog.plugins; revision->root && plugin;
         plugin = plugin->next) {
        const struct finding *worst = NULL;
        FOR_EACH (row, findings->rows, plan->count)
            if (plan->cells[row - findings->rows].plugin == plugin && row->fails &&
                opponent_of(row) && (!worst || row->ratio > fmax(0, worst->ratio)))
                worst = row;
        if (worst)
            advise(revision, plan, &plan->cells[worst - findings->rows], opponent_of(worst),
                   findings);
    }
}
