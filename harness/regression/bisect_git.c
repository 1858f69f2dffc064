#include "regression/bisect_git.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>

enum { MOST_WORDS = 32 };

#define SUBMODULE_MODE "160000"

/* No hook runs, no daemon starts, and a checkout is whole, whatever the user has configured. */
static const char *const git_words[] = {"git",
                                        "-c",
                                        "core.hooksPath=/dev/null",
                                        "-c",
                                        "core.fsmonitor=",
                                        "-c",
                                        "core.sparseCheckout=false",
                                        "-c",
                                        "core.splitIndex=false",
                                        "-c",
                                        "submodule.recurse=false",
                                        "-c",
                                        "log.showSignature=false"};

const char *repository_git(const struct repository *repository, const char *folder,
                           struct error *error, ...) {
    const char *words[MOST_WORDS] = {0};
    size_t count = COUNT_OF(git_words);
    memcpy((void *)words, (const void *)git_words, sizeof git_words);
    va_list more;
    va_start(more, error);
    while (count + 1 < MOST_WORDS && (words[count] = va_arg(more, const char *)))
        count++;
    va_end(more);
    if (!workspace_run(repository->workspace, folder, words, repository->environment, error))
        return NULL;
    return intern(repository->workspace->output);
}

/* Asks the user's repository. It gets a work tree, since that of a submodule may be gone. */
#define ASK(repository, error, ...)                                                                \
    repository_git(repository, (repository)->workspace->folder, error, "--git-dir",                \
                   (repository)->git_folder, "--work-tree=.", __VA_ARGS__, NULL)

bool repository_open(struct repository *repository, struct error *error) {
    const char *variables = NULL;
    struct repository *own = repository;
    g_autofree char *git = g_find_program_in_path("git");
    if (!git)
        return error_set(error, "`bisect` needs git, which is not on the PATH");
    if (!(own->top = repository_git(own, ".", error, "rev-parse", "--show-toplevel", NULL)))
        return error_set(error, "run `bisect` in the plugin's git repository: %s", error->text);
    if (!(own->prefix = repository_git(own, ".", error, "rev-parse", "--show-prefix", NULL)) ||
        !(own->git_folder =
              repository_git(own, ".", error, "rev-parse", "--absolute-git-dir", NULL)) ||
        !(variables = repository_git(own, ".", error, "rev-parse", "--local-env-vars", NULL)))
        return false;
    g_auto(GStrv) names = g_strsplit(variables, "\n", 0);
    own->environment = g_get_environ();
    for (char **name = names; *name; name++)
        if (!g_str_has_prefix(*name, "GIT_CONFIG_"))
            own->environment = g_environ_unsetenv(own->environment, *name);
    return true;
}

void repository_close(struct repository *repository) {
    g_strfreev(repository->environment);
}

const char *repository_resolve(const struct repository *repository, const char *name,
                               struct error *error) {
    /* In two steps, since a suffix would become part of a name such as ":/words". */
    const char *object =
        *name == '-' ? NULL : ASK(repository, error, "rev-parse", "--verify", name);
    const char *commit = object ? ASK(repository, error, "rev-parse", "--verify",
                                      intern_join(object, "", "^{commit}"))
                                : NULL;
    if (commit && g_ascii_isxdigit(*commit))
        return commit;
    bool is_shallow =
        g_strcmp0(ASK(repository, error, "rev-parse", "--is-shallow-repository"), "true") == 0;
    error_format(error, "%s has no commit '%.80s'%s", repository->top, name,
                 g_str_has_suffix(name, "-dirty") ? "; changes must be committed to be bisected"
                 : is_shallow ? "; it is a shallow clone, so try `git fetch --unshallow`"
                              : "");
    return NULL;
}

const char *repository_title(const struct repository *repository, const char *commit) {
    struct error unused;
    const char *subject = ASK(repository, &unused, "log", "-1", "--format=%s", commit, "--");
    return intern_format("%.12s (%.72s)", commit, subject ? subject : "");
}

static bool write_lines(const char *folder, const char *name, const char *text,
                        struct error *error) {
    const char *path = intern_join(folder, "/.git/", name);
    FILE *file = file_create(path, error);
    if (file)
        fprintf(file, "%s%s", text, *text ? "\n" : "");
    return file && file_close_written(file, path, error);
}

/* The copy also gets the tags, for a build that runs `git describe`. */
bool repository_borrow(const struct repository *repository, const char *commit, const char *folder,
                       struct error *error) {
    const char *objects = ASK(repository, error, "rev-parse", "--git-path", "objects");
    const char *tags = objects ? ASK(repository, error, "for-each-ref",
                                     "--format=%(objectname) %(refname)", "refs/tags")
                               : NULL;
    const char *format = strlen(commit) > 40 ? "--object-format=sha256" : NULL;
    if (!tags || !file_make_folders(folder, error) ||
        !repository_git(repository, folder, error, "-c", "init.defaultRefFormat=files", "-c",
                        "init.defaultObjectFormat=sha1", "init", "--template=", format, NULL))
        return false;
    const char *shallow = intern_join(intern_take(g_path_get_dirname(objects)), "/", "shallow");
    return write_lines(folder, "objects/info/alternates", objects, error) &&
           write_lines(folder, "packed-refs", tags, error) &&
           write_lines(folder, "HEAD", commit, error) &&
           (!g_file_test(shallow, G_FILE_TEST_EXISTS) ||
            file_copy(shallow, intern_join(folder, "/", ".git/shallow"), error));
}

/* The user's repository writes the files, since it knows its filters and, in a partial clone, where
 * to fetch what it lacks. The index that it fills is the copy's. */
static bool write_files(const struct repository *repository, const char *commit, const char *folder,
                        struct error *error) {
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(repository->environment), "GIT_INDEX_FILE",
                         intern_join(folder, "/", ".git/index"), true);
    struct repository writer = *repository;
    writer.environment = environment;
    return repository_git(&writer, folder, error, "--git-dir", repository->git_folder,
                          "--work-tree", folder, "read-tree", "--reset", "-u", commit, NULL);
}

/* Where git keeps the submodule of that name, which it does even once that is moved or removed; or
 * else the one that is checked out at its path. NULL if neither has the commit. */
static const char *find_submodule(const struct repository *repository, const char *name,
                                  const char *path, const char *commit) {
    struct error unused;
    const char *places[] = {
        ASK(repository, &unused, "rev-parse", "--git-path", intern_join("modules", "/", name)),
        intern_join(intern_join(repository->top, "/", path), "/", ".git")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct repository inner = *repository;
        inner.git_folder = places[i];
        if (places[i] && ASK(&inner, &unused, "cat-file", "-e", commit))
            return places[i];
    }
    return NULL;
}

/* One that the user lacks is left empty, as it is in the user's checkout. */
static bool check_out_submodule(const struct repository *repository, const char *name,
                                const char *folder, struct error *error) {
    struct error unused;
    const char *path =
        repository_git(repository, folder, &unused, "config", "-f", ".gitmodules",
                       intern_join(intern_join("submodule", ".", name), ".", "path"), NULL);
    const char *entry =
        path ? repository_git(repository, folder, &unused, "ls-tree", "HEAD", "--", path, NULL)
             : NULL;
    char commit[65];
    if (!entry || sscanf(entry, SUBMODULE_MODE " commit %64[0-9a-f]", commit) != 1)
        return true;
    struct repository inner = *repository;
    inner.top = intern_join(repository->top, "/", path);
    inner.git_folder = find_submodule(repository, name, path, commit);
    return !inner.git_folder ||
           repository_check_out(&inner, commit, intern_join(folder, "/", path), error);
}

bool repository_check_out(const struct repository *repository, const char *commit,
                          const char *folder, struct error *error) {
    if (!repository_borrow(repository, commit, folder, error) ||
        !write_files(repository, commit, folder, error))
        return false;
    struct error unused;
    const char *listed =
        g_file_test(intern_join(folder, "/", ".gitmodules"), G_FILE_TEST_EXISTS)
            ? repository_git(repository, folder, &unused, "config", "-f", ".gitmodules",
                             "--name-only", "--get-regexp", "^submodule\\..+\\.path$", NULL)
            : NULL;
    g_auto(GStrv) keys = g_strsplit(listed ? listed : "", "\n", 0);
    for (char **key = keys; *key; key++) {
        (*key)[strlen(*key) - strlen(".path")] = '\0';
        if (!check_out_submodule(repository, *key + strlen("submodule."), folder, error))
            return false;
    }
    return true;
}
