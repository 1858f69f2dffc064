/* Which cells ran beside a peer, and which of the peers' cells each is to be compared with. */
#pragma once

#include "report/view.h"

/* The variants that a user would pick instead. Each reports its version as a fact of its own name.
 */
enum { CONTEST_PEERS = 3 };
extern const char *const contest_peers[CONTEST_PEERS];

/* An `ok` cell that is neither a peer nor one of the report's versions. Its rivals are the peers'
 * `ok` cells with its workload, batch size and kind of device, and on a CPU its `threads`. */
struct contest {
    const struct view_entry *entry;
    const struct view_entry *best[CONTEST_PEERS]; /* each peer's fastest rival, or NULL */
    const struct view_entry *fastest;             /* of those; never NULL */
    const struct view_entry *fastest_alike;       /* of the rivals in its precision, or NULL */
    bool on_gpu;
};

/* In the view's order. Release with free(). */
struct contest *contest_find_all(const struct view *view, size_t *count);

/* How many times as fast as `rival` the contest's entry trains; NAN if `rival` is NULL. */
double contest_lead(const struct contest *contest, const struct view_entry *rival);
