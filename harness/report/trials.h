/* A trial is the cells that differ only in their seed. A problem is a machine, a dataset and a
 * network: within one, any way of training may be compared with any other. */
#pragma once

#include "report/view.h"

struct trial {
    const struct view_entry *first;  /* gives it its names */
    const struct view_entry **seeds; /* those that are `ok` */
    size_t seed_count, diverged_count, reached_count;
    size_t problem;
    struct average train_s, accuracy, epochs;
};

struct trials {
    struct trial *items; /* in the view's order; those in which every seed diverged come last */
    size_t count;
};

/* Release with trials_free(). */
struct trials trials_create(const struct view *view);
void trials_free(struct trials *trials);

/* The name columns and Rate, and the start of a row under them. Unless it `shows_length`, the
 * Workload column leaves out the epochs and the target. */
void trials_add_name_columns(struct table *table);
void trials_add_named_row(struct table *table, const struct view *view, const struct trial *trial,
                          bool shows_length, bool starts_group);

/* The columns Seeds, Train and Accuracy, and the cells under them. */
#define TRIALS_MEASURE_COLUMNS ">Seeds|>Train (s)|>Accuracy (%)"
void trials_add_measures(struct table *table, const struct trial *trial);

/* "91.2 ± 0.1", or only the mean for one seed. */
void trials_add_average(struct table *table, struct average average, double factor, int decimals);

void trials_add_epochs(struct table *table, const struct trial *trial);

void trials_add_notes(struct table *table, const struct view *view);

/* The trials of several seeds that have no target. Release with table_free(). */
struct table trials_table(const struct view *view);
