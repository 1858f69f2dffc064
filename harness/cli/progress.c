#include "cli/progress.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/duration.h"
#include "prediction/forecast.h"
#include "results/cell.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DRAW_INTERVAL_S 0.1
#define ESTIMATE_INTERVAL_S 1.0
#define MOST_SHARE_FOR_ESTIMATES 0.02
enum { BAR_WIDTH = 12, USUAL_COLUMNS = 80 };

static void clear_line(struct progress *progress) {
    if (progress->line_is_drawn)
        fputs("\r\033[K", stderr);
    progress->line_is_drawn = false;
}

/* For all the cells that have this reason, the first time that it is met. */
static void give_reason_for_skipping(struct progress *progress, const json_t *skipped) {
    const char *reason = json_get_text(skipped, "reason", "no reason was given");
    if (json_object_get(progress->reasons_given, reason))
        return;
    json_object_set_new(progress->reasons_given, reason, json_true());
    json_t *named = json_object(), *cell;
    char *variants = NULL;
    size_t i;
    json_array_foreach (result_cells(progress->result), i, cell) {
        if (cell_is(cell, STATUS_SKIPPED) &&
            strcmp(json_get_text(cell, "reason", reason), reason) == 0 &&
            !json_object_get(named, cell_variant(cell))) {
            json_object_set_new(named, cell_variant(cell), json_true());
            text_join(&variants, ", ", "%s", cell_variant(cell));
        }
    }
    clear_line(progress);
    fprintf(stderr, "Skipping cells of %s: %s.\n", variants, reason);
    free(variants);
    json_decref(named);
}

struct progress progress_begin(const json_t *result, bool logs_samples) {
    const char *terminal = getenv("TERM");
    struct progress progress = {
        .result = result,
        .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .logs_samples = logs_samples,
        .left_s = NAN,
        .reasons_given = json_object(),
    };
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        if (cell_is(cell, STATUS_SKIPPED))
            give_reason_for_skipping(&progress, cell);
    return progress;
}

void progress_end(struct progress *progress) {
    clear_line(progress);
    json_decref(progress->reasons_given);
}

static char *time_left(const struct progress *progress, double now_s) {
    if (isnan(progress->left_s))
        return text_copy("time left unknown");
    char *duration = duration_text(progress->left_s - (now_s - progress->estimated_at_s));
    char *text = text_format("about %s left", duration);
    free(duration);
    return text;
}

static void estimate(struct progress *progress, const struct rounds *rounds, double now_s) {
    double *sample_s = forecast_samples(progress->result, progress->earlier);
    progress->left_s = rounds_seconds_left(rounds, sample_s);
    progress->estimated_at_s = clock_now_s();
    progress->estimate_again_s =
        now_s + fmax(isnan(progress->left_s) ? 0 : ESTIMATE_INTERVAL_S,
                     (progress->estimated_at_s - now_s) / MOST_SHARE_FOR_ESTIMATES);
    free(sample_s);
}

static void draw_line(struct progress *progress, const struct rounds *rounds,
                      enum rounds_event event, const char *label) {
    double now_s = clock_now_s();
    /* Never while a sample runs, which it would disturb. */
    if (progress->estimated_at_s == 0 ||
        (event == ROUNDS_SAMPLE && now_s >= progress->estimate_again_s))
        estimate(progress, rounds, now_s);
    if (progress->line_is_drawn && event != ROUNDS_REFERENCE &&
        now_s - progress->drawn_at_s < DRAW_INTERVAL_S)
        return;
    struct rounds_progress so_far = rounds_progress(rounds);
    char bar[BAR_WIDTH + 1] = "", *left = time_left(progress, now_s);
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i * so_far.cells < so_far.cells_done * BAR_WIDTH ? '#' : '.';
    char *line = text_format("[%s] %zu/%zu cells, %s: %s%s", bar, so_far.cells_done, so_far.cells,
                             left, event == ROUNDS_REFERENCE ? "checking " : "", label);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, line);
    progress->line_is_drawn = true;
    progress->drawn_at_s = now_s;
    free(left);
    free(line);
}

static void log_sample(const struct rounds *rounds, const json_t *cell, const char *label) {
    struct rounds_progress so_far = rounds_progress(rounds);
    size_t count = json_array_size(cell_samples(cell));
    const json_t *sample = json_array_get(cell_samples(cell), count - 1);
    const char *disturbed = json_get_text(sample, "disturbed", NULL);
    fprintf(stderr, "[%zu/%zu cells] %s: sample %zu trained in %.4g s%s%s\n", so_far.cells_done,
            so_far.cells, label, count, json_get_number(sample, "train_s"),
            disturbed ? "; disturbed: " : "", disturbed ? disturbed : "");
}

void progress_observe(void *user, const struct rounds *rounds, enum rounds_event event,
                      const json_t *cell) {
    struct progress *progress = user;
    char *label = cell_label(cell, result_datasets(progress->result));
    if (event == ROUNDS_STATUS && cell_is(cell, STATUS_SKIPPED)) {
        give_reason_for_skipping(progress, cell);
    } else if (event == ROUNDS_STATUS && !cell_is_timed(cell)) {
        clear_line(progress);
        fprintf(stderr, "%s: %s\n", label, cell_status(cell));
    } else if (event == ROUNDS_PROFILE) {
        clear_line(progress);
        fprintf(stderr, "Profiling %s\n", label);
    }
    if (progress->on_terminal)
        draw_line(progress, rounds, event, label);
    else if (event == ROUNDS_SAMPLE && progress->logs_samples)
        log_sample(rounds, cell, label);
    free(label);
}
