/* One element of a result's `cells`. It stays JSON in memory, so fields that this version does not
 * know survive a rewrite. */
#pragma once

#include "analysis/statistics.h"
#include "base/json.h"

#define STATUS_OK "ok"
#define STATUS_SKIPPED "skipped"
#define STATUS_PENDING "pending"
#define STATUS_FAILED "failed"
#define STATUS_TIMEOUT "timeout"
#define STATUS_WRONG "wrong"
#define STATUS_DIVERGED "diverged"
#define STATUS_DEPARTS "departs"

/* A pending cell with no samples. It takes its own references. */
json_t *cell_create(json_t *params, json_t *options, json_t *controls);

const char *cell_status(const json_t *cell);
bool cell_is(const json_t *cell, const char *status);

/* Whether it has times to show: `ok` or `departs`, with at least one sample. */
bool cell_is_timed(const json_t *cell);

/* Borrowed. */
json_t *cell_params(const json_t *cell);
json_t *cell_samples(const json_t *cell);
json_t *cell_profile(const json_t *cell); /* NULL if it has none */

/* The same text for cells of the same identity, however their numbers were written. Release with
 * free(). */
char *cell_key(const json_t *cell);

/* Whether it failed, timed out or was wrong. */
bool cell_is_faulty(const json_t *cell);

const char *cell_variant(const json_t *cell);
const char *cell_precision(const json_t *cell);

/* The epochs that it trained, its target accuracy or 0, and its rate after any scaling. */
double cell_epochs(const json_t *cell);
double cell_target(const json_t *cell);
double cell_rate(const json_t *cell);

/* "linear" or "sqrt", or NULL if its rate is not scaled. */
const char *cell_scaling(const json_t *cell);

/* Its MPI processes, which is 1 for most. */
double cell_ranks(const json_t *cell);

/* Whether its regions ran in an offload server. */
bool cell_is_remote(const json_t *cell);

/* Whether its variant kept a buffer with a codec. */
bool cell_has_codec(const json_t *cell);

/* Whether each sample timed a loading of its own. */
bool cell_reloads(const json_t *cell);

/* Over the samples that have a number for `field`. */
struct summary cell_summary(const json_t *cell, const char *field);

/* The positive values of `field`, or of the metric of that name. Release with free(). */
double *cell_positive_values(const json_t *cell, const char *field, size_t *count);

/* Whether its test accuracy is further below `base`'s than the checks allow rounding to take it.
 * `datasets` is the result's table of them. */
bool cell_lost_accuracy(const json_t *cell, const json_t *base, const json_t *datasets);

/* How many times as long `cell` takes as `base`, by statistics_ratio(). */
struct summary cell_ratio(const json_t *cell, const json_t *base, const char *field);

/* Appends a sample, and brings the cell's medians up to date. */
void cell_add_sample(json_t *cell, json_t *sample);

/* "cublas tf32 batch=64", then whatever else differs from the defaults. `datasets` is the result's
 * table of them. Release with free(). */
char *cell_label(const json_t *cell, const json_t *datasets);

/* The two parts of that "whatever else": what changes the workload, and what changes only the way
 * that it is computed. Each may be "". Release with free(). */
char *cell_label_workload(const json_t *cell, const json_t *datasets);
char *cell_label_method(const json_t *cell);
