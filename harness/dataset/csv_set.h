/* A dataset as two CSV files, one for training and one for testing. */
#pragma once

#include "dataset/source.h"

bool csv_set_read(struct dataset *dataset, const struct source *source, struct error *error);
