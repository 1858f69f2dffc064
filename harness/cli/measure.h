/* What `sweep`, `run`, `profile` and `verify` share: from a spec to a finished result. */
#pragma once

#include "cli/debug_flags.h"
#include "plan/plan.h"
#include "report/exhibits.h"
#include "sweep/rounds.h"

#define MEASURE_USUAL_FILE "sweep.conf"

#define MEASURE_USAGE "[--save-weights FOLDER] " DEBUG_USAGE

extern const struct flag measure_flags[];

/* Whether a word of the command line is a KEY=LIST, and not a file or a list of variants. */
bool measure_is_key(const char *word);

/* How many words come before the first KEY=LIST. */
size_t measure_count_variants(const struct arguments *arguments);

/* Adds the words from `first` on to the spec's overrides. */
bool measure_add_keys(struct spec *spec, const struct arguments *arguments, size_t first,
                      struct error *error);

/* For a command whose words are [FILE] [KEY=LIST]... */
bool measure_read_spec(struct spec *spec, const struct arguments *arguments, struct error *error);

/* As plan_build(), with the stored tunings that its cells ask for. */
bool measure_plan_spec(struct plan *plan, const struct spec *spec, struct error *error);

/* Prints one line for each cell of the plan, and returns it as laid out. */
struct result *measure_list_cells(const struct plan *plan);

/* Runs the store's pending cells, with progress on stderr. `earlier` may be NULL. */
bool measure_rounds(const struct plan *plan, struct store *store, struct rounds_options options,
                    struct result *earlier, struct error *error);
bool measure_cells(const struct plan *plan, struct store *store, bool untimed,
                   struct result *earlier, struct error *error);

/* EXIT_FINDING if a cell failed, timed out, was wrong or could not be profiled, or if none ran. */
enum exit_status measure_status(const struct result *result);

/* The whole of `sweep` or `run`, once the spec is known. */
enum exit_status measure_spec(const struct spec *spec, const struct arguments *arguments,
                              enum exhibit_flags printed);

/* The same for a command whose words are variants and then keys, which it adds to `spec`. */
enum exit_status measure_named_variants(struct spec *spec, const struct arguments *arguments);
