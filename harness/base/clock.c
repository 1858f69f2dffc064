#include "base/clock.h"

#include <time.h>

double clock_now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct clock_stamp clock_stamp_now(void) {
    struct clock_stamp stamp;
    struct tm parts;
    time_t now = time(NULL);
    strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return stamp;
}
