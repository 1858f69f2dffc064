#pragma once

#include "dataset/csv_file.h"

/* Where no header names the label, fails unless the values bear out the column that was taken. */
bool csv_guess_check(const struct csv_file *file, bool is_training, struct error *error);
