/* The tables and figures of a report. Each is defined as exhibit_NAME in a file of tables/, and has
 * a row here, in the order of the page. */
#pragma once

#include "report/report.h"

#define EXHIBITS_FIRST_SECTION "Findings"

/* A figure for each key that the sweep varied follows this exhibit, in a section of their own. */
#define EXHIBITS_BEFORE_PLOTS exhibit_batch_figure
#define EXHIBITS_PLOTS_SECTION "Key by key"

#define EACH_EXHIBIT(X)                                                                            \
    X(speedup_table, "Findings")                                                                   \
    X(batch_table, "Findings")                                                                     \
    X(rate_table, "Findings")                                                                      \
    X(ranking_table, "Ranking")                                                                    \
    X(speedup_chart, "Speed-up")                                                                   \
    X(batch_figure, "Batch size")                                                                  \
    X(rate_figure, "Learning rate")                                                                \
    X(latency_table, "Inference")                                                                  \
    X(latency_peer_table, "Inference")                                                             \
    X(roofline_figure, "Floors")                                                                   \
    X(floor_table, "Floors")                                                                       \
    X(precision_table, "Precision")                                                                \
    X(peer_chart, "Peers")                                                                         \
    X(lead_figure, "Peers")                                                                        \
    X(peer_table, "Peers")                                                                         \
    X(profile_table, "Profiles")                                                                   \
    X(kernel_table, "Profiles")                                                                    \
    X(gpu_table, "Profiles")                                                                       \
    X(api_table, "Profiles")                                                                       \
    X(range_table, "Profiles")                                                                     \
    X(insight_table, "Profiles")                                                                   \
    X(ablation_table, "Ablations")                                                                 \
    X(loading_table, "Ablations")                                                                  \
    X(tuning_table, "Ablations")                                                                   \
    X(storage_table, "Ablations")                                                                  \
    X(strong_figure, "Ranks")                                                                      \
    X(strong_table, "Ranks")                                                                       \
    X(weak_figure, "Ranks")                                                                        \
    X(weak_table, "Ranks")                                                                         \
    X(offload_table, "Remote offloading")                                                          \
    X(curve_figure, "Learning curves")                                                             \
    X(frontier_figure, "Time to accuracy")                                                         \
    X(frontier_table, "Time to accuracy")                                                          \
    X(target_table, "Time to accuracy")                                                            \
    X(scaling_table, "Time to accuracy")                                                           \
    X(seed_table, "Time to accuracy")                                                              \
    X(prediction_figure, "Predictions")                                                            \
    X(prediction_table, "Predictions")                                                             \
    X(side_by_side_table, "Machine")                                                               \
    X(machine_table, "Machine")                                                                    \
    X(untimed_table, "Cells without a time")                                                       \
    X(cell_table, "All cells")                                                                     \
    X(model_table, "All cells")

enum exhibit_flags {
    EXHIBIT_ALWAYS = 1,         /* a table's text files are written even if it has no content */
    EXHIBIT_OMISSIONS = 2,      /* they end with the cells that are in no table */
    EXHIBIT_FOLDED = 4,         /* the page hides it until it is asked for */
    EXHIBIT_IN_SWEEP = 8,       /* `sweep` and `report` print it */
    EXHIBIT_IN_LONG_SWEEP = 16, /* even for many cells */
    EXHIBIT_IN_RUN = 32,        /* `run` and `profile` print it */
    EXHIBIT_OPEN = 64,          /* the page shows its first rows, however many it has */
    EXHIBIT_MAIN = EXHIBIT_ALWAYS | EXHIBIT_OMISSIONS,
    EXHIBIT_PRINTED = EXHIBIT_IN_SWEEP | EXHIBIT_IN_RUN,
};

struct exhibit {
    const char *title; /* of a figure, what it shows to those who cannot see it */
    unsigned flags;

    /* A table has its columns, as table_add_columns() takes them; those left empty are dropped.
     * `fill` adds the rows and its own notes, and `close`, which may be NULL, the usual ones. */
    const char *columns;
    void (*fill)(struct table *table, const struct report *report);
    void (*close)(struct table *table, const struct report *report);
    /* The cells that ran for this table. They stay out of those that rank variants. */
    bool (*claims)(const struct report_entry *entry);
    /* Whether it shows what that key or option does to a cell, so that no other table has to. */
    bool (*shows_change)(const struct report_entry *entry, const char *name);

    /* A figure writes the data for plots/NAME.gp, and is false if it has nothing to draw. */
    bool (*write_data)(const struct report *report, FILE *file);
};

#define EXHIBIT_DECLARATION(name, section) extern const struct exhibit exhibit_##name;
EACH_EXHIBIT(EXHIBIT_DECLARATION)

extern const struct exhibit_row {
    const char *name, *section;
    const struct exhibit *exhibit;
} exhibits[];
extern const size_t exhibit_count;

/* Release with table_free(). */
struct table exhibits_table(const struct exhibit *exhibit, const struct report *report);

/* Whether any table does. */
bool exhibits_claim(const struct report_entry *entry);
bool exhibits_show_change(const struct report_entry *entry, const char *name);
