/* Trains honestly, and misbehaves in some other way. Every process of it that hangs or waits first
 * appends its id to the file named by UNRULY_PIDS, so that a test can see whether it is still
 * there. */
#include "trainer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct mlpbench_job *job;
static int resets;

static bool does(const char *mishap) {
    return strcmp(job->option_values[0], mishap) == 0;
}

static void note_own_id(void) {
    const char *path = getenv("UNRULY_PIDS");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%d\n", getpid());
        fclose(file);
    }
}

/* Until the file named by UNRULY_GATE exists, or for two minutes. */
static void wait_at_the_gate(void) {
    note_own_id();
    const char *gate = getenv("UNRULY_GATE");
    for (int i = 0; gate && i < 12000 && access(gate, F_OK) != 0; i++)
        usleep(10000);
}

/* Takes what `ulimit -n` and `ulimit -f` can deny it. */
static int use_files(void) {
    int files[100], count = 0;
    while (count < 100 && (files[count] = open(".", O_TMPFILE | O_WRONLY, 0600)) >= 0)
        count++;
    bool ok = count == 100 && ftruncate(files[0], 1 << 30) == 0;
    int status = ok ? MLPBENCH_OK : job->services->fail("no file: %s", strerror(errno));
    while (count > 0)
        close(files[--count]);
    return status;
}

_Noreturn static void hang(void) {
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    note_own_id();
    sleep(120); /* so that even a broken harness leaves nothing for long */
    _exit(EXIT_FAILURE);
}

/* A child and a grandchild, the second in a session of its own, as a daemon would be. */
static void leave_descendants(void) {
    if (fork() == 0) {
        if (fork() == 0)
            setsid();
        hang();
    }
    usleep(100000);
}

/* Up to 1 GiB, which is far above the limit that the test sets. */
static void eat_memory(void) {
    static char *volatile blocks[256];
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[i] = malloc(4 << 20);
        if (blocks[i])
            memset(blocks[i], 1, 4 << 20);
    }
    hang();
}

/* Queues work with the mock driver, and returns without waiting for it. If the mock CUPTI at
 * UNRULY_TRACER is loaded, has that trace some steps. */
static void use_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void (*queue)(unsigned microseconds) = NULL;
    if (driver)
        *(void **)&queue = dlsym(driver, "mock_queue_work");
    if (queue)
        queue(resets > 1 ? 50000 : 0);
    const char *tracer_path = getenv("UNRULY_TRACER");
    void *tracer = tracer_path ? dlopen(tracer_path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    void (*trace)(void) = NULL;
    if (tracer)
        *(void **)&trace = dlsym(tracer, "mock_trace_steps");
    if (trace)
        trace();
}

static int misbehave(void) {
    if (does("crash"))
        raise(SIGSEGV);
    if (does("terminate"))
        raise(SIGTERM);
    if (does("wait"))
        wait_at_the_gate();
    if (does("files"))
        return use_files();
    if (does("abort")) {
        fputs("first words\nlast \xff words\n", stderr);
        abort();
    }
    if (does("exit"))
        exit(EXIT_SUCCESS);
    if (does("kill_group"))
        kill(0, SIGKILL);
    if (does("write_data"))
        *(volatile uint8_t *)job->train_pixels = 1;
    if (does("fork_and_hang") || does("fork_and_go_on"))
        leave_descendants();
    if (does("fork_and_return") && fork() > 0)
        usleep(20000);
    if (does("hang") || does("fork_and_hang"))
        hang();
    while (does("flood"))
        puts("{\"this line is\": \"noise\"}");
    if (does("chatter"))
        puts("chatter");
    if (does("locale") && !setlocale(LC_ALL, "de_DE.UTF-8"))
        return job->services->fail("no such locale");
    if (does("memory"))
        eat_memory();
    if (does("slow"))
        usleep(20000);
    if (does("fail"))
        return job->services->fail("as %s", "asked");
    return does("fail_silently") ? 7 : MLPBENCH_OK;
}

static bool is_now(const char *hook) {
    return strcmp(job->option_values[1], hook) == 0;
}

static int create(const struct mlpbench_job *given, void **context) {
    job = given;
    resets = 0;
    if (does("decline"))
        return job->services->decline("it does not like batch %u", job->batch);
    if (does("gpu"))
        use_gpu();
    int status = is_now("create") ? misbehave() : MLPBENCH_OK;
    return status ? status : trainer_create(job, "none", context);
}

static int set_weights(void *context, const struct mlpbench_weights *weights) {
    resets++;
    return trainer_set_weights(context, weights);
}

static int train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch) {
    job->services->push_range("left open");
    job->services->report_metric("rows", count);
    if (does("gpu"))
        use_gpu();
    int status = is_now("train") && resets > 1 ? misbehave() : MLPBENCH_OK;
    return status ? status : trainer_train_epoch(context, order, count, rate, epoch);
}

static void destroy(void *context) {
    if (is_now("destroy"))
        misbehave();
    job->services->pop_range(); /* one too many */
    trainer_destroy(context);
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "mishap",
     "none,crash,abort,exit,kill_group,write_data,hang,fork_and_hang,fork_and_go_on,fork_and_"
     "return,"
     "flood,chatter,locale,memory,slow,fail,fail_silently,decline,gpu,terminate,wait,files",
     "none", "what to do"},
    {sizeof *options, "when", "create,train,destroy", "train", "where to do it"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "unruly",
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = set_weights,
    .train_epoch = train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = destroy,
};
