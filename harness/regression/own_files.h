/* Sorts what a plugin loads. Its own files lie in its git repository, or else in its folder, and
 * are part of its build. Installed packages, environments and toolkits are part of the machine,
 * wherever they lie. All paths here are interned. */
#pragma once

#include "plan/plugin.h"

struct own_root {
    const char *folder; /* the repository, or the plugin's folder; without links */
    const char *plugin; /* from there */
};

struct own_root own_files_root(const struct plugin *plugin);

/* The path of a file from the root, or NULL unless it is one of the plugin's own. */
const char *own_files_place(struct own_root root, const char *path);

/* A new object that maps the place of each own file to its checksum, the plugin's included. Those
 * are the files that its workers loaded, and the data files beside them that they name. Places are
 * percent-encoded where JSON could not hold them. */
json_t *own_files_describe(const struct plugin *plugin);
const char *own_files_decode(const char *name);

/* A new object with a mark of the version of each other library and package that it loaded. */
json_t *own_files_describe_installed(const struct plugin *plugin);
