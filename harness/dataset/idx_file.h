#pragma once

#include "dataset/array.h"

bool idx_file_read_header(struct array *array, struct error *error);
