#include "cli/progress.h"

#include "base/clock.h"
#include "cli/duration.h"
#include "prediction/forecast.h"

#include <math.h>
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
static void give_reason_for_skipping(struct progress *progress, const char *reason) {
    if (!g_hash_table_add(progress->reasons_given, (void *)reason))
        return;
    g_autoptr(GHashTable) named = intern_table();
    const char *variants = "";
    FOR_EACH (cell, progress->result->cells, progress->result->count)
        if (cell->status == CELL_SKIPPED && cell->reason == reason &&
            g_hash_table_add(named, (void *)cell->params.variant))
            variants = intern_join(variants, ", ", cell->params.variant);
    clear_line(progress);
    fprintf(stderr, "Skipping cells of %s: %s.\n", variants,
            reason ? reason : "no reason was given");
}

struct progress progress_begin(const struct result *result, bool logs_samples) {
    const char *terminal = getenv("TERM");
    struct progress progress = {
        .result = result,
        .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .logs_samples = logs_samples,
        .left_s = NAN,
        .reasons_given = intern_table(),
    };
    FOR_EACH (cell, result->cells, result->count)
        if (cell->status == CELL_SKIPPED)
            give_reason_for_skipping(&progress, cell->reason);
    return progress;
}

void progress_end(struct progress *progress) {
    clear_line(progress);
    g_hash_table_unref(progress->reasons_given);
}

static const char *time_left(const struct progress *progress, double now_s) {
    double left_s = progress->left_s - (now_s - progress->estimated_at_s);
    return isnan(left_s) ? "time left unknown"
                         : intern_format("about %s left", duration_text(left_s));
}

static void estimate(struct progress *progress, const struct rounds *rounds, double now_s) {
    g_autofree double *sample_s = forecast_samples(progress->result, progress->earlier);
    progress->left_s = rounds_seconds_left(rounds, sample_s);
    progress->estimated_at_s = clock_now_s();
    progress->estimate_again_s =
        now_s + fmax(isnan(progress->left_s) ? 0 : ESTIMATE_INTERVAL_S,
                     (progress->estimated_at_s - now_s) / MOST_SHARE_FOR_ESTIMATES);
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
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i * so_far.cells < so_far.cells_done * BAR_WIDTH ? '#' : '.';
    g_autofree char *line = g_strdup_printf("[%s] %zu/%zu cells, %s: %s%s", bar, so_far.cells_done,
                                            so_far.cells, time_left(progress, now_s),
                                            event == ROUNDS_REFERENCE ? "checking " : "", label);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, line);
    progress->line_is_drawn = true;
    progress->drawn_at_s = now_s;
}

static void log_sample(const struct rounds *rounds, const struct cell *cell) {
    struct rounds_progress so_far = rounds_progress(rounds);
    if (cell->last_sign) {
        fprintf(stderr, "[%zu/%zu cells] %s: a sample is set aside: %s\n", so_far.cells_done,
                so_far.cells, cell->label, cell->last_sign);
        return;
    }
    const struct sample *sample = &cell->samples[cell->sample_count - 1];
    fprintf(stderr, "[%zu/%zu cells] %s: sample %zu %s in %.4g s%s%s\n", so_far.cells_done,
            so_far.cells, cell->label, cell->sample_count,
            cell->params.task == TASK_INFER ? "answered" : "trained",
            sample->measures[cell_time(cell)], sample->disturbed ? "; disturbed: " : "",
            sample->disturbed ? sample->disturbed : "");
}

void progress_observe(void *user, const struct rounds *rounds, enum rounds_event event,
                      const struct cell *cell) {
    struct progress *progress = user;
    if (event == ROUNDS_STATUS && cell->status == CELL_SKIPPED) {
        give_reason_for_skipping(progress, cell->reason);
    } else if (event == ROUNDS_STATUS && !cell_is_timed(cell) && progress->logs_samples) {
        clear_line(progress);
        fprintf(stderr, "%s: %s\n", cell->label, cell->status_name);
    } else if (event == ROUNDS_PROFILE) {
        clear_line(progress);
        fprintf(stderr, "Profiling %s\n", cell->label);
    } else if (event == ROUNDS_START && progress->shares_stderr) {
        fprintf(stderr, "Running %s\n", cell->label);
    }
    if (progress->on_terminal && !progress->shares_stderr)
        draw_line(progress, rounds, event, cell->label);
    else if (event == ROUNDS_SAMPLE && progress->logs_samples)
        log_sample(rounds, cell);
}
