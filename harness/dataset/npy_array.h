#pragma once

#include "dataset/array.h"

/* The header of NumPy's .npy format. */
bool npy_array_read_header(struct array *array, struct error *error);
