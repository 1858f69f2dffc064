/* Who races whom: each variant's cells, with the peers that a user would pick instead. */
#pragma once

#include "report/report.h"

/* A cell that is neither a peer nor one of the paper's versions. Its rivals are the peers' cells
 * with its workload, batch size and kind of device, and on a CPU its `threads`. */
struct contest {
    const struct report_entry *entry;
    GPtrArray *rivals;
    bool on_gpu;
};

struct contests {
    struct contest *items; /* in the report's order */
    const char **peers;    /* the names of those that have a rival, sorted */
    size_t count, peer_count;
    GHashTable *rivals_by_arena;
};

/* Release with contests_free(). */
struct contests contests_find(const struct report *report, enum cell_task task);
void contests_free(struct contests *all);

/* Of the rivals of that peer and precision, either of which may be NULL for any. */
const struct report_entry *contest_fastest(const struct contest *contest, const char *peer,
                                           const char *precision);

/* The rival's time over the contest's own, or NAN without a rival. */
double contest_lead(const struct contest *contest, const struct report_entry *rival);

/* What a figure draws: the largest group of contests, a GPU's if there is one, and the first of
 * equals. `group_of` gives an interned name, or NULL to leave a contest out. */
GPtrArray *contests_choose(const struct contests *all,
                           const char *(*group_of)(const struct contests *,
                                                   const struct contest *));
