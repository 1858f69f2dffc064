#include "regression/revision.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/prefix.h"
#include "base/program.h"

#define HEX_DIGITS "0123456789abcdef"

/* The last line that git prints, or NULL. Under a git hook, the environment names a repository. */
static const char *ask_git(const char *folder, const char *const *words, struct error *error) {
    json_auto_t *command = program_split("env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE "
                                         "-u GIT_COMMON_DIR git --no-optional-locks -C");
    program_add_word(command, "%s", folder);
    for (; *words; words++)
        program_add_word(command, "%s", *words);
    g_autofree char *output = NULL;
    bool ok = program_run(command, &output, error);
    const char *last = strrchr(g_strchomp(output), '\n');
    if (!ok)
        error_format(error, "%s", g_strstrip(output));
    return ok ? intern(last ? last + 1 : output) : NULL;
}

#define GIT(folder, error, ...) ask_git(folder, (const char *const[]){__VA_ARGS__, NULL}, error)

/* mlpbench's own files are in no repository of the user's, wherever it is installed. */
static const char *repository_of(const char *folder, bool *is_built_in) {
    const char *at = intern_take(realpath(folder, NULL));
    const char *shared = intern_take(g_path_get_dirname(intern_take(prefix_path(PREFIX_SWEEP))));
    *is_built_in = at && (file_place_in(intern_take(prefix_path(PREFIX_PLUGINS)), at) ||
                          file_place_in(shared, at));
    while (at && !*is_built_in) {
        if (g_file_test(intern_join(at, "/", ".git"), G_FILE_TEST_EXISTS))
            return at;
        at = strcmp(at, "/") != 0 ? intern_take(g_path_get_dirname(at)) : NULL;
    }
    return NULL;
}

static const char *folder_of_sweep(const struct spec *spec) {
    FOR_EACH (section, spec->sections, spec->count)
        if (section->count > 0)
            return section->entries->folder;
    return spec->defaults.count > 0 ? spec->defaults.entries->folder : ".";
}

struct revision revision_find(const struct spec *spec, const struct plan *plan) {
    bool is_built_in;
    struct revision revision = {.root = repository_of(folder_of_sweep(spec), &is_built_in)};
    revision.is_the_harness = !revision.root;
    for (const struct plugin *plugin = plan->catalog.plugins; plugin && !revision.root;
         plugin = plugin->next) {
        revision.root = repository_of(intern_take(g_path_get_dirname(plugin->path)), &is_built_in);
        revision.is_the_harness &= is_built_in;
    }
    if (!revision.root)
        return revision;
    struct error error;
    revision.commit = GIT(revision.root, &error, "rev-parse", "--verify", "HEAD");
    if (!revision.commit)
        return (struct revision){.fault = intern_format("%s", error.text)};
    const char *changed =
        GIT(revision.root, &error, "status", "--porcelain", "--untracked-files=no");
    revision.is_dirty = !changed || *changed;
    return revision;
}

void revision_record(const struct revision *revision, json_t *document) {
    if (!revision->is_the_harness)
        json_object_set_new(document, "source",
                            json_pack("{so sb}", "commit", json_from_text(revision->commit),
                                      "dirty", revision->is_dirty));
}

const char *revision_resolve(const struct revision *revision, const char *shown) {
    struct error unused;
    int length = (int)strspn(shown, HEX_DIGITS);
    return revision->root && length > 0 ? GIT(revision->root, &unused, "rev-parse", "--verify",
                                              intern_format("%.*s^{commit}", length, shown))
                                        : NULL;
}
