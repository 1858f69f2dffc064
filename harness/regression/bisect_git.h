/* The user's repository, and copies of it in a workspace.
 *
 * A copy is a repository of its own that borrows the user's objects. One made by `git worktree add`
 * would be listed in the user's repository, and stay there after a kill. Texts are interned. */
#pragma once

#include "regression/bisect_workspace.h"

/* Starts with the workspace set and the rest zeroed. Release with repository_close(). */
struct repository {
    struct workspace *workspace;
    const char *top;    /* the user's checkout */
    const char *prefix; /* the current folder, from there; it is empty or ends with '/' */
    const char *git_folder;
    char **environment; /* without the variables that would lead git to the user's repository */
};

/* Finds the one around the current folder. */
bool repository_open(struct repository *repository, struct error *error);
void repository_close(struct repository *repository);

/* Runs git in `folder`, with the words up to a NULL. Returns what it printed, or NULL. */
const char *repository_git(const struct repository *repository, const char *folder,
                           struct error *error, ...) __attribute__((sentinel));

/* The whole hash of the commit that the user's `name` stands for, or NULL. */
const char *repository_resolve(const struct repository *repository, const char *name,
                               struct error *error);

/* Its short hash and its subject, for people. */
const char *repository_title(const struct repository *repository, const char *commit);

/* Makes the folder a copy with that HEAD, and no files. */
bool repository_borrow(const struct repository *repository, const char *commit, const char *folder,
                       struct error *error);

/* The same with its files, and those of each submodule that the user has fetched. */
bool repository_check_out(const struct repository *repository, const char *commit,
                          const char *folder, struct error *error);
