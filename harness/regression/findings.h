/* What `compare` or `nightly` found. Its texts are interned. */
#pragma once

#include "analysis/duel.h"
#include "cell/cell.h"

#define VERDICT_SLOWER "slower"
#define VERDICT_FASTER "faster"
#define VERDICT_SAME "same"
#define VERDICT_INCONCLUSIVE "inconclusive"
#define VERDICT_LESS_ACCURATE "less accurate"
#define VERDICT_MISSING "missing"
#define VERDICT_NEW "new"
#define VERDICT_NOT_COMPARED "not compared"
#define VERDICT_MACHINE "machine changed"
#define VERDICT_FLAKY "not repeated"

/* In place of a measure, for a row that is about the cell's status. */
#define FINDING_OF_STATUS MEASURE_COUNT

struct finding {
    const struct cell *cell; /* borrowed */
    enum measure measure;
    const char *verdict, *reason;
    bool fails;
    double base, value, ratio, low, high;
    json_t *evidence; /* more members for its JSON, or NULL; it is the findings' once added */
};

/* A range, kernel, copy or API call that took longer in a slower cell's training. */
struct growth {
    const struct cell *cell; /* borrowed */
    const char *kind, *name;
    double base_s, new_s, base_calls, new_calls;
};

/* Starts with `threshold` set and the rest zeroed. Release with findings_free(). */
struct findings {
    double threshold;
    bool passed;
    struct finding *rows;
    const char *commit; /* that a night judged, or NULL */
    const char **notes;
    struct growth *growths;
    size_t count, note_count, growth_count;
};

/* A row with no figures and no reason. */
struct finding findings_row(const struct cell *cell, enum measure measure, const char *verdict,
                            bool fails);

/* The row of a cell for which cell_is_worse(). */
struct finding findings_row_of_worse(const struct cell *cell, const struct cell *base);

/* The row of a duel that has had its first look, with its pairs as the evidence. */
struct finding findings_row_of_duel(const struct cell *cell, const struct duel *duel,
                                    double threshold);

/* The row of a cell that its base has and its result lacks. */
struct finding findings_row_of_missing(const struct cell *base);

bool findings_row_is(const struct finding *row, const char *verdict);

/* Adds a note, unless it has that one. */
void findings_note(struct findings *findings, const char *note);

/* Sets `passed`. With `strict`, an inconclusive row fails. */
void findings_close(struct findings *findings, bool strict);

/* How many cells are inconclusive or new. Sets *cells to those that have a time on either side. */
size_t findings_count_unjudged(const struct findings *findings, size_t *cells);

/* New references, as docs/reference/findings.md describes them. The first maps verdicts to their
 * counts, and the other two leave out which cell a row is about, or all the rows. */
json_t *findings_count(const struct findings *findings);
json_t *findings_describe_row(const struct finding *row);
json_t *findings_describe(const struct findings *findings);

void findings_free(struct findings *findings);
