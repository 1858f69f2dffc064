/* The runtime of ASan, TSan or LSan has to be in a process from its start, which dlopen() is too
 * late for. */
#pragma once

/* If the plugin needs such a runtime and this process lacks it, starts the program again with it
 * preloaded. Otherwise it returns. */
void sanitizer_preload(const char *plugin_path, char *const *arguments);
