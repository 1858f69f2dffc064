/* The cells of one or more results, in the order in which tables show them. */
#pragma once

#include "report/table.h"
#include "results/result.h"

/* A setting is one machine and one workload, less the batch size: no ratio spans two. A series is
 * one variant, precision and set of options within a setting. Texts are interned. */
struct report_entry {
    const struct cell *cell;
    const struct cell_params *params;
    size_t machine, setting, series;
    const struct setting *traits;
    const char *setting_label; /* "" for the usual workload, when there is one machine */
    const char *name;          /* "V6" and the variant, with any options */
    const char *series_name;   /* that, and the precision */
    double batch, step_us, total_s, accuracy;
    struct summary time;  /* of cell_time() */
    bool is_disturbed;    /* in any sample */
    bool is_further_seed; /* the same cell also ran with seed 1 */
    bool is_claimed;      /* by a table, since it tests something other than a variant's speed */
};

struct report {
    /* The timed cells: by setting, the paper's first, and then by series and batch size. Most
     * tables have only the first `count`, which trained. Those of task = infer follow. */
    struct report_entry *entries;
    struct report_entry *untimed; /* all other cells; they have only names */
    struct seed_group *seed_groups;
    size_t count, timed_count, untimed_count, seed_group_count, setting_count;
    size_t replaced;              /* cells that a newer result has too */
    const struct result *results; /* borrowed */
    GHashTable *machines;         /* numbers their names */
    GHashTable *by_identity;
    const struct setting *usual; /* the traits of the workload that labels leave unsaid */
    const char *baseline;        /* a variant that was named as that, or NULL for the paper's V1 */
};

/* Release with report_free(). */
struct report report_create(const struct result *results);
void report_free(struct report *report);

/* The entry after the last one of `first`'s series. */
const struct report_entry *report_series_end(const struct report *report,
                                             const struct report_entry *first);

/* The comparable entry of `entry`'s machine that has those params, or NULL. */
const struct report_entry *report_find(const struct report *report,
                                       const struct report_entry *entry, struct cell_params params);

/* As `name`, if the entry had those params; and as `setting_label`, for the keys of a mask. */
const char *report_name(const struct report_entry *entry, struct cell_params params);
const char *report_label(const struct report *report, const struct report_entry *entry,
                         unsigned affects);

/* The same, but that it never names the machine. */
const char *report_workload_label(const struct report *report, const struct report_entry *entry,
                                  unsigned affects);

/* " (on 2 cores)" if it had fewer than its threads, and otherwise "". */
const char *report_lack_of_cores(const struct report_entry *entry);

/* The columns that most tables start with, and the start of a row under them. */
#define REPORT_NAME_COLUMNS "Variant|Workload|Precision|>Batch"
void report_add_row(struct table *table, const struct report_entry *entry, bool starts_group);
void report_add_names(struct table *table, const struct report_entry *entry); /* to the last row */
