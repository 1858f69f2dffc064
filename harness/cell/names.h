/* Builds that declare one name are told apart as NAME@PART. Texts are interned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For each path, the fewest components that set it apart from the others, such as "alice" for
 * "/entries/alice/mlp.so". NULL if no choice of components does that. Release with free(). */
const char **names_parts_of(const char *const *paths, size_t count);

/* The name without any "@PART". */
const char *names_declared(const char *name);

/* Whether `typed` is the name, that name without its "@PART", or the v1 to v6 that stands for it.
 */
bool names_match(const char *typed, const char *name);
