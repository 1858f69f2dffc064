/* The libraries and Python modules that this process has loaded, a path on each line. */
#pragma once

#include <stddef.h>

/* `list` gives such lines for what the dynamic loader does not know of, or NULL. */
void loaded_files_ask_too(const char *(*list)(void));

/* Remembers what is loaded now, in place of what was. */
void loaded_files_note(void);

/* As many whole lines as fit. */
void loaded_files_copy(char *lines, size_t size);
