#include "analysis/coverage.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct coverage coverage_create(size_t room) {
    return (struct coverage){memory_zeroed(room, sizeof(struct span)), 0, room, 0, INT64_MIN};
}

void coverage_free(struct coverage *coverage) {
    free(coverage->spans);
    *coverage = (struct coverage){0};
}

static int by_start(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Settles the earliest spans, until `kept` are left. */
static void settle(struct coverage *coverage, size_t kept) {
    size_t count = coverage->count - kept;
    qsort(coverage->spans, coverage->count, sizeof(struct span), by_start);
    for (const struct span *span = coverage->spans; span < coverage->spans + count; span++) {
        int64_t from =
            span->start > coverage->settled_until ? span->start : coverage->settled_until;
        if (span->end > from) {
            coverage->settled += span->end - from;
            coverage->settled_until = span->end;
        }
    }
    memmove(coverage->spans, coverage->spans + count, kept * sizeof(struct span));
    coverage->count = kept;
}

void coverage_add(struct coverage *coverage, struct span span) {
    if (coverage->count == coverage->room)
        settle(coverage, coverage->room / 2);
    coverage->spans[coverage->count++] = span;
}

int64_t coverage_total(struct coverage *coverage) {
    settle(coverage, 0);
    return coverage->settled;
}
