/* Opens a plugin, which is a shared library or a Python script, and checks what it declares. */
#pragma once

#include "worker/protocol.h"

#include <mlpbench/variant.h>

/* Fills in `description` and runs the probe. Returns NULL with the reason in the reply. The plugin
 * stays loaded until the process ends. */
const struct mlpbench_variant *loader_open(const char *path, struct description *description);
