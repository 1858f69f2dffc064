/* Finds the user's Python: $MLPBENCH_PYTHON, or else python3 on the PATH. */
#pragma once

#include <mlpbench/variant.h>

struct interpreter {
    const char *executable, *library; /* valid until the process ends */
};

/* Declines unless it can be embedded, and has NumPy and `package`, which may be NULL. Imports
 * neither, so it is quick. A process asks only once. */
int interpreter_find(struct interpreter *interpreter, const char *package,
                     const struct mlpbench_services *services);
