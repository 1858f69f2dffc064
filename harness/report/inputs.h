/* The result files that one report or plot is made from. */
#pragma once

#include "results/result.h"

/* Reads them into a list. Where one machine ran different builds under one name, each build becomes
 * NAME@PART, after the first file that has it. Release with result_free(). */
bool inputs_read(struct result **list, const char *const *paths, size_t count, struct error *error);

/* A new array of the variants that `typed` means: by names_match(), or as the path of the plugin
 * that they ran. NULL if there is none. */
GPtrArray *inputs_find_variants(const struct result *list, const char *typed, struct error *error);

/* The same, where it has to be exactly one. */
const char *inputs_find_variant(const struct result *list, const char *typed, struct error *error);

/* Makes peers of the variants that `typed` means. */
bool inputs_add_peers(struct result *list, const char *typed, struct error *error);
