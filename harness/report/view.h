/* The cells of one or more results, in the order in which tables show them. */
#pragma once

#include "report/table.h"
#include "results/cell.h"

/* A timed cell. A setting is one machine and one workload, less the batch size: no ratio spans two.
 * A series is one variant, precision and set of options within a setting. */
struct view_entry {
    const json_t *cell, *result;
    size_t setting, series;
    char *setting_label; /* "" for the report's workload, when there is one machine */
    char *name;          /* "V6 cublas", with any options */
    double batch, step_us, total_s, accuracy;
    struct summary train_s;
};

struct view {
    struct view_entry *entries; /* by setting, the report's first; then by series and batch size */
    size_t count;
    json_t *results; /* borrowed */
    json_t *untimed; /* [{cell, datasets}] */
    size_t replaced; /* cells that a newer result has too */
};

/* Release with view_free(). */
struct view view_create(json_t *results);
void view_free(struct view *view);

/* The entry after the last one of `first`'s series. */
const struct view_entry *view_series_end(const struct view *view, const struct view_entry *first);

/* "V6 cublas tf32". Release with free(). */
char *view_series_name(const struct view_entry *entry);

/* The columns Variant, Workload, Precision and Batch, and the start of a row under them. */
void view_add_name_columns(struct table *table);
void view_add_named_row(struct table *table, const struct view_entry *entry, bool starts_group);

/* Release with free(). */
char *view_machine_name(const json_t *result, const json_t *cell);
