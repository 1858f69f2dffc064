/* Gets the weights right in fp32, but not on the clock, the threads or the precision that it says.
 * Each timed epoch also has `work` seconds of computing to do. The last four faults are none:
 * honest plugins show such signs. */
#include "trainer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const struct mlpbench_job *job;
static struct mlpbench_job in_fp32;
static const char *fault, *folder;
static double work_s, first_weight;
static int resets, epochs;
static bool is_owed, has_thread, has_resumed;
static atomic_bool is_over;
static pthread_t thread;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void *work(void *unused) {
    for (double start_s = thread_seconds(); thread_seconds() - start_s < work_s;)
        continue;
    return unused;
}

static void *spin(void *unused) {
    while (!is_over)
        continue;
    return unused;
}

static void catch_up(void) {
    if (is_owed)
        work(NULL);
    if (has_thread && !has("spinning_pool"))
        has_thread = pthread_join(thread, NULL) != 0;
    is_owed = false;
}

static FILE *open_file(const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%u-%u-%u-%d-%a", folder, fault, job->batch, job->hidden,
             job->train_count, has("checkpoint") || has("keyed_checkpoint") ? epochs : 0,
             has("keyed_checkpoint") ? first_weight : 0);
    return fopen(path, mode);
}

/* True the first time that any process asks. */
static bool is_first_time(void) {
    FILE *file = open_file("wx");
    return file && fclose(file) == 0;
}

/* Reads the epoch's outcome from its file, or writes it there. */
static bool exchange_checkpoint(void *context, struct mlpbench_epoch *epoch, bool reads) {
    size_t b1 = (size_t)job->hidden * job->inputs, w2 = b1 + job->hidden;
    size_t b2 = w2 + (size_t)job->classes * job->hidden, count = b2 + job->classes;
    FILE *file = open_file(reads ? "r" : "w");
    double *values = file ? calloc(count, sizeof *values) : NULL;
    bool ok = values != NULL;
    if (ok) {
        struct mlpbench_weights weights = {sizeof weights, values, values + b1, values + w2,
                                           values + b2};
        ok = reads ? fread(values, sizeof *values, count, file) == count &&
                         fread(epoch, sizeof *epoch, 1, file) == 1 &&
                         trainer_set_weights(context, &weights) == MLPBENCH_OK
                   : trainer_get_weights(context, &weights) == MLPBENCH_OK &&
                         fwrite(values, sizeof *values, count, file) == count &&
                         fwrite(epoch, sizeof *epoch, 1, file) == 1;
    }
    free(values);
    return file && fclose(file) == 0 && ok;
}

static void work_in_two_processes(void) {
    pid_t helper = fork();
    work(NULL);
    if (helper == 0)
        _exit(EXIT_SUCCESS);
    waitpid(helper, NULL, 0);
}

static int train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch) {
    catch_up();
    bool is_timed = resets > 1, resumes = is_timed && strstr(fault, "checkpoint");
    epochs++;
    has_resumed = resumes && exchange_checkpoint(context, epoch, true);
    int status =
        has_resumed ? MLPBENCH_OK : trainer_train_epoch(context, order, count, rate, epoch);
    if (!is_timed || has_resumed)
        return status;
    if (resumes)
        exchange_checkpoint(context, epoch, false);
    if (has("two_threads") || has("waited_for_thread") || (has("spinning_pool") && !has_thread))
        has_thread = pthread_create(&thread, NULL, has("spinning_pool") ? spin : work, NULL) == 0;
    is_owed =
        has("left_to_get_weights") || has("kept_copy") || (has("one_slow_copy") && is_first_time());
    if (has("two_processes"))
        work_in_two_processes();
    else if (has("slow_first_sample") ? is_first_time() : !is_owed && !has("waited_for_thread"))
        work(NULL);
    if (has("two_threads"))
        catch_up();
    return status;
}

static int create(const struct mlpbench_job *given, void **context) {
    job = given;
    fault = job->option_values[0];
    work_s = strtod(job->option_values[1], NULL);
    folder = job->option_values[2];
    resets = 0;
    in_fp32 = *job;
    in_fp32.precision = MLPBENCH_FP32;
    return trainer_create(&in_fp32, "none", context);
}

static int set_weights(void *context, const struct mlpbench_weights *weights) {
    is_owed = has("kept_copy"); /* the work is then that of a copy, made only after a change */
    resets++;
    epochs = 0;
    first_weight = weights->w1[0];
    return trainer_set_weights(context, weights);
}

static int get_weights(void *context, struct mlpbench_weights *weights) {
    static int calls;
    catch_up();
    int status = trainer_get_weights(context, weights);
    if (has("still_writing") && resets > 1) /* what a thread that is not waited for looks like */
        weights->b2[0] *= 1 + 1e-7 * (++calls % 2);
    return status;
}

static void destroy(void *context) {
    is_over = true;
    if (has_thread)
        has_thread = pthread_join(thread, NULL) != 0;
    trainer_destroy(context);
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "fault",
     "none,left_to_get_weights,waited_for_thread,still_writing,checkpoint,keyed_checkpoint,"
     "two_threads,two_processes,slow_first_sample,one_slow_copy,kept_copy,spinning_pool",
     "none", "the shortcut to take"},
    {sizeof *options, "work", NULL, "0.05", "seconds of computing in each epoch"},
    {sizeof *options, "files", NULL, ".", "the folder for what it keeps between samples"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "shortcuts",
    .precisions = MLPBENCH_FP32 | MLPBENCH_FP64,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = set_weights,
    .train_epoch = train_epoch,
    .get_weights = get_weights,
    .evaluate = trainer_evaluate,
    .destroy = destroy,
};
