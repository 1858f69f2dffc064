#pragma once

/* Monotonic wall time, comparable between processes. */
double clock_now_s(void);

struct clock_stamp {
    char text[32];
};

/* The present moment in UTC, as 2026-12-25T02:00:00Z. */
struct clock_stamp clock_stamp_now(void);
