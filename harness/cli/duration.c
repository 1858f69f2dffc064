#include "cli/duration.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/destination.h"
#include "prediction/forecast.h"

#include <math.h>
#include <unistd.h>

bool duration_read_earlier(const struct arguments *arguments, struct result **earlier,
                           struct error *error) {
    const char *path = command_flag(arguments, DURATION_FLAG);
    if (!path && !command_flag(arguments, "--dry-run") && !isatty(STDERR_FILENO))
        return true; /* a log shows no time */
    if (path && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return result_append(earlier, path, error);
    *earlier = forecast_read_recent(path ? path : DESTINATION_FOLDER);
    return true;
}

const char *duration_text(double seconds) {
    long whole = lround(fmin(fmax(1, seconds), 1e15));
    if (whole >= 3600)
        return intern_format("%ldh %02ldm", whole / 3600, whole % 3600 / 60);
    return intern_format("%ldm %02lds", whole / 60, whole % 60);
}

void duration_announce(const struct plan *plan, const struct result *result,
                       struct result *earlier) {
    g_autofree double *sample_s = forecast_samples(result, earlier);
    double least_s = 0, most_s = 0;
    size_t known = 0, unknown = result_count_status(result, CELL_PENDING);
    for (size_t i = 0; i < result->count; i++) {
        if (isnan(sample_s[i]))
            continue;
        known++, unknown--;
        least_s += stopping_seconds_left(&plan->cells[i].params.stopping, 0, 0, sample_s[i]);
        most_s += stopping_most_seconds(&plan->cells[i].params.stopping, sample_s[i]);
    }
    if (known == 0) {
        if (unknown > 0)
            fputs("To predict the time, name an earlier result of such cells on this machine "
                  "with " DURATION_FLAG ".\n",
                  stderr);
        return;
    }
    fprintf(stderr, "Predicted time: about %s", duration_text(least_s));
    if (most_s > least_s + 1)
        fprintf(stderr, ", or up to %s if the times are noisy", duration_text(most_s));
    if (unknown > 0)
        fprintf(stderr, ", beside %zu cell%s like none in the earlier results", unknown,
                text_plural(unknown));
    fputs(".\n", stderr);
}
