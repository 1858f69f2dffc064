/* The result file of a measuring command, as -o, --resume, --retry and --force choose it. */
#pragma once

#include "cli/command.h"
#include "plan/plan.h"
#include "results/store.h"

#define DESTINATION_FOLDER "results/local"

enum store_mode destination_mode(const struct arguments *arguments);

/* Sets *path. */
bool destination_open(struct store *store, const char **path, const struct arguments *arguments,
                      struct error *error);

/* Lays the plan out in the open store, around any result that is being resumed. */
bool destination_begin(struct store *store, const char *path, const struct plan *plan,
                       enum store_mode mode, struct error *error);
