/* A built-in Python variant is a folder with about.c and a script. builtin.c has its hooks. */
#pragma once

#include "common/hooks.h"
#include "embed.h"
#include "source.h"

extern const struct python_script builtin_script;

/* For about.c. The variant is skipped where Python lacks `package`. */
#define PYTHON_VARIANT(path, package)                                                              \
    PYTHON_SOURCE(builtin_source, path);                                                           \
    const struct python_script builtin_script = {path, builtin_source, package,                    \
                                                 &mlpbench_variant_v1}
