/* The time that at least one of many spans covers, in bounded memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct span {
    int64_t start, end;
};

struct coverage {
    struct span *spans;
    size_t count, room;
    int64_t settled, settled_until; /* what the spans that are no longer kept covered */
};

/* Spans may come in any order. The total is exact unless one starts before `room` / 2 of those that
 * came earlier, and is never too large. Release with coverage_free(). */
struct coverage coverage_create(size_t room);
void coverage_free(struct coverage *coverage);

void coverage_add(struct coverage *coverage, struct span span);
int64_t coverage_total(struct coverage *coverage);
