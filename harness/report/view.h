/* The cells of one or more results, in the order in which tables show them. */
#pragma once

#include "report/table.h"
#include "results/cell.h"

/* A cell. A setting is one machine and one workload, less the batch size: no ratio spans two.
 * A series is one variant, precision and set of options within a setting. */
struct view_entry {
    const json_t *cell, *result;
    size_t setting, series;
    char *setting_label; /* "" for the report's workload, when there is one machine */
    char *name;          /* "V6 cublas", with any options */
    double batch, step_us, total_s, accuracy;
    struct summary train_s;
    bool is_further_seed; /* the same cell also ran with seed 1 */
    /* That, or it is there to test something other than a variant's speed: a target, a scaled rate,
     * a way of loading, several processes, a codec, or one of the report's claims. */
    bool is_experiment;
};

struct view {
    struct view_entry *entries; /* the timed cells: by setting, the report's first, then by series
                                   and batch size */
    size_t count;
    struct view_entry *untimed; /* the cells that are not among those; they have only names */
    size_t untimed_count, setting_count;
    json_t *results;  /* borrowed */
    json_t *machines; /* a name -> its number, from 0 */
    json_t *places;   /* a cell's key -> its place in `entries` */
    size_t replaced;  /* cells that a newer result has too */
};

/* For a qsort() comparison: returns from it, unless the two are equal. */
#define ORDER_BY(a, b)                                                                             \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1

/* Release with view_free(). */
struct view view_create(json_t *results);
void view_free(struct view *view);

/* The entry after the last one of `first`'s series. */
const struct view_entry *view_series_end(const struct view *view, const struct view_entry *first);

/* Which parameters a key is made of, beside the machine. Each has those of the one before. */
enum view_scope { VIEW_SETTING, VIEW_SERIES, VIEW_CELL };

/* Numbers entries in the order in which their keys first appear in `known`, a JSON object.
 * `changes`, which may be NULL, replaces parameters, or with null leaves them out. */
size_t view_number(json_t *known, const struct view_entry *entry, enum view_scope scope,
                   json_t *changes);

/* The `ok` entry that is `entry` but for `changes`, or NULL. Takes over `changes`. */
const struct view_entry *view_find(const struct view *view, const struct view_entry *entry,
                                   json_t *changes);

/* As name and setting_label, for the cell with `changes`. Release with free(). */
char *view_name(const struct view_entry *entry, json_t *changes);
char *view_label(const struct view *view, const struct view_entry *entry, json_t *changes);

/* "V6 cublas tf32". Release with free(). */
char *view_series_name(const struct view_entry *entry);

/* The columns Variant, Workload, Precision and Batch, and the start of a row under them. */
void view_add_name_columns(struct table *table);
void view_add_named_row(struct table *table, const struct view_entry *entry, bool starts_group);
void view_add_labelled_row(struct table *table, const struct view_entry *entry, const char *label,
                           bool starts_group);

/* From 0, in the order of the results. `cell` may be NULL. */
size_t view_machine_number(const struct view *view, const json_t *result, const json_t *cell);
