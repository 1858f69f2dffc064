/* Says on stderr how a sweep is going: one line that rewrites itself on a terminal, and a plain
 * line for each sample in a log. */
#pragma once

#include "sweep/rounds.h"

struct progress {
    const struct result *result;
    struct result *earlier; /* results that the time left can go by; may be NULL */
    bool on_terminal, logs_samples, line_is_drawn;
    bool shares_stderr; /* with workers, so it names each sample as it starts, and draws no line */
    double estimated_at_s, estimate_again_s, drawn_at_s, left_s;
    GHashTable *reasons_given; /* for skipping, each of which is given once */
};

/* Reports the cells that are already over. Release with progress_end(). */
struct progress progress_begin(const struct result *result, bool logs_samples);
void progress_end(struct progress *progress);

/* For struct rounds_options, with the progress as `user`. */
void progress_observe(void *user, const struct rounds *rounds, enum rounds_event event,
                      const struct cell *cell);
