/* NumPy's .npz format: a zip archive of .npy files. */
#pragma once

#include "dataset/array.h"

bool npz_file_is_named(const char *path);
bool npz_file_has_several(const char *path);

/* Opens a member of the archive array->name: the one that is named for `role` if the archive has
 * the whole set, and otherwise its only one. */
bool npz_file_open(struct array *array, enum source_role role, bool has_set, struct error *error);

/* Like stream_read() and stream_is_sound(). */
size_t npz_file_read(struct array *array, char *bytes, size_t size);
bool npz_file_is_sound(struct array *array, struct error *error);
