/* A seed group is the cells that differ only in their seed. A problem is a machine, a dataset and a
 * network: within one, any way of training may be compared with any other. */
#pragma once

#include "report/notes.h"

struct seed_group {
    const struct report_entry *first;  /* gives it its names */
    const struct report_entry **seeds; /* those that are `ok` */
    size_t seed_count, diverged_count, reached_count;
    size_t problem;
    struct average train_s, accuracy, epochs;
};

/* Gives the report its groups, in its order; those in which every seed diverged come last. */
void seed_groups_find(struct report *report);

/* The first columns, and the start of a row under them. The Workload column has the keys of the
 * mask. */
#define SEED_GROUPS_NAME_COLUMNS REPORT_NAME_COLUMNS "|Rate"
void seed_groups_add_row(struct table *table, const struct report *report,
                         const struct seed_group *group, unsigned affects, bool starts_group);

/* Three more columns, and the cells under them. */
#define SEED_GROUPS_MEASURE_COLUMNS ">Seeds|>Train (s)|>Accuracy (%)"
void seed_groups_add_measures(struct table *table, const struct seed_group *group);

/* "91.2 ± 0.1", or only the mean for one seed. */
void seed_groups_add_average(struct table *table, struct average average, double factor,
                             int decimals);

void seed_groups_add_epochs(struct table *table, const struct seed_group *group);

/* For a table whose Workload column has AFFECTS_PROBLEM, and for one that has AFFECTS_LENGTH too.
 */
void seed_groups_add_notes(struct table *table, const struct report *report);
void seed_groups_add_notes_with_length(struct table *table, const struct report *report);
