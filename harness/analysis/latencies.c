/* Apart from statistics.c, since the worker links no GSL. */
#include "analysis/latencies.h"

#include <math.h>
#include <stdlib.h>

static int rising(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct latencies latencies_summarise(double *seconds, size_t count) {
    if (count == 0)
        return (struct latencies){NAN, NAN, NAN};
    qsort(seconds, count, sizeof *seconds, rising);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += seconds[i];
    return (struct latencies){(seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                              seconds[(99 * count + 99) / 100 - 1], sum / (double)count};
}
