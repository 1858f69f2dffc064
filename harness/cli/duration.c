#include "cli/duration.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/destination.h"
#include "prediction/forecast.h"
#include "results/cell.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

json_t *duration_read_earlier(const struct arguments *arguments, struct error *error) {
    const char *path = command_flag(arguments, DURATION_FLAG);
    if (!path && !command_flag(arguments, "--dry-run") && !isatty(STDERR_FILENO))
        return json_array(); /* a log shows no time */
    if (!path || file_is_folder(path))
        return forecast_read_recent(path ? path : DESTINATION_FOLDER);
    json_t *result = result_read(path, error);
    return result ? json_pack("[o]", result) : NULL;
}

char *duration_text(double seconds) {
    long whole = lround(fmin(fmax(1, seconds), 1e15));
    if (whole >= 3600)
        return text_format("%ldh %02ldm", whole / 3600, whole % 3600 / 60);
    return text_format("%ldm %02lds", whole / 60, whole % 60);
}

void duration_announce(const struct plan *plan, const json_t *result, const json_t *earlier) {
    double *sample_s = forecast_samples(result, earlier), least_s = 0, most_s = 0;
    size_t known = 0, unknown = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const struct stopping_rule *rule = &plan->cells[i].controls.stopping;
        if (isnan(sample_s[i])) {
            unknown += cell_is(json_array_get(result_cells(result), i), STATUS_PENDING);
            continue;
        }
        known++;
        least_s += stopping_seconds_left(rule, 0, 0, sample_s[i]);
        most_s += stopping_most_seconds(rule, sample_s[i]);
    }
    char *least = duration_text(least_s), *most = duration_text(most_s), *line = NULL;
    if (known > 0)
        text_join(&line, "", "Predicted time: about %s", least);
    if (known > 0 && most_s > least_s + 1)
        text_join(&line, ", ", "or up to %s if the times are noisy", most);
    if (known > 0 && unknown > 0)
        text_join(&line, ", ", "beside %zu cell%s whose variant no earlier result has", unknown,
                  text_plural(unknown));
    if (known == 0 && unknown > 0)
        line = text_copy(
            "To predict the time, name an earlier result of this machine with " DURATION_FLAG);
    if (line)
        fprintf(stderr, "%s.\n", line);
    free(line);
    free(least);
    free(most);
    free(sample_s);
}
