/* An old build that `nightly` has laid out again must load its own libraries and modules, and not
 * those that have since taken their place. So it has a file beside it, with variables for its
 * worker's environment: NAME=VALUE, each ended by a zero byte. */
#pragma once

#define KEPT_BUILD_SUFFIX ".mlpbench-kept"

/* The folder to work in, and the libraries to load by name, with slashes between them. */
#define KEPT_BUILD_FOLDER "MLPBENCH_KEPT_FOLDER"
#define KEPT_BUILD_LIBRARIES "MLPBENCH_KEPT_LIBRARIES"
/* For mlpbench_files.py: the user's tree, and the old build's copy of it. */
#define KEPT_BUILD_ROOT "MLPBENCH_KEPT_ROOT"
#define KEPT_BUILD_STAGE "MLPBENCH_KEPT_STAGE"

/* These do nothing for any other plugin. The first must come before the worker's exec. */
void kept_build_enter(const char *plugin_path);
void kept_build_load_libraries(void);
