/* A file is the checksum of the rest, the outcome's measures, and the update. */
#include "check/reference_store.h"

#include "base/array.h"
#include "base/intern.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/resources.h"

#include <glib/gstdio.h>
#include <math.h>

/* Cheaper runs are made again, which takes about as long as reading them. */
#define LEAST_STORED_COST 1e9
#define MOST_STORED_BYTES 1e9

static const char *folder(void) {
    return intern_take(g_build_filename(g_get_user_cache_dir(), "mlpbench/references", NULL));
}

const char *reference_store_key(const struct reference *reference) {
    const struct workload *w = &reference->workload;
    return intern_format("%s %zu %u %u %u %a %a %ju %d %u", w->dataset->checksum.hex,
                         w->shape.hidden, w->batch, w->epochs, w->train_samples, w->rate,
                         w->target_accuracy, (uintmax_t)w->seed, reference->operand_bits,
                         reference->trial);
}

/* NULL for a run that is not stored. The name depends on this very program, so that a run is never
 * taken from one with other arithmetic. */
static const char *path_of(const struct reference *reference) {
    static struct checksum program;
    struct error unused;
    const struct workload *w = &reference->workload;
    if (workload_cost(w, (double)w->epochs * w->train_samples) < LEAST_STORED_COST ||
        (!*program.hex && !checksum_of_file(&program, "/proc/self/exe", &unused)))
        return NULL;
    const char *name = intern_join(program.hex, " ", reference_store_key(reference));
    return intern_join(folder(), "/", checksum_of_bytes(name, strlen(name)).hex);
}

size_t reference_store_room(const struct reference *reference) {
    const struct workload *w = &reference->workload;
    double values = 6 * (double)weights_count(w->shape) +
                    2 * (double)w->batch * (double)(w->shape.hidden + w->shape.classes);
    double thread_bytes = 1e8; /* of address space, for a stack and an arena */
    double cores = fmin(resources_affinity_cores(), resources_quota_cores());
    double fitting = resources_free_bytes("/") / 2 / (values * sizeof(double) + thread_bytes);
    return (size_t)fmax(1, fmin(cores, fitting));
}

bool reference_store_read(const struct reference *reference, struct training *training) {
    const char *path = path_of(reference);
    g_autofree char *bytes = NULL;
    size_t size, head = sizeof(struct checksum);
    size_t update_size = weights_count(reference->workload.shape) * sizeof(double);
    if (!path || !g_file_get_contents(path, &bytes, &size, NULL) || size <= head + update_size ||
        memcmp(bytes, checksum_of_bytes(bytes + head, size - head).hex, head) != 0)
        return false;
    size_t outcome_size = size - head - update_size;
    *training =
        (struct training){{outcome_size / sizeof(double), g_memdup2(bytes + head, outcome_size)},
                          weights_create(reference->workload.shape)};
    memcpy(training->update.w1, bytes + head + outcome_size, update_size);
    g_utime(path, NULL);
    return true;
}

static bool write_run(const char *path, const struct training *training) {
    g_autoptr(GString) bytes = g_string_new_len((char *)training->outcome.measures,
                                                (gssize)(training->outcome.count * sizeof(double)));
    g_string_append_len(bytes, (char *)training->update.w1,
                        (gssize)(training->update.count * sizeof(double)));
    g_string_prepend_len(bytes, checksum_of_bytes(bytes->str, bytes->len).hex,
                         sizeof(struct checksum));
    return g_mkdir_with_parents(folder(), 0700) == 0 &&
           g_file_set_contents(path, bytes->str, (gssize)bytes->len, NULL);
}

struct stored {
    char *path;
    GStatBuf status;
};

static int last_used_first(const void *left, const void *right) {
    const struct stored *a = left, *b = right;
    ORDER_BY(b->status.st_mtime, a->status.st_mtime);
    return 0;
}

static void forget_the_oldest(void) {
    g_autoptr(GDir) listing = g_dir_open(folder(), 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct stored));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        struct stored file = {.path = g_build_filename(folder(), name, NULL)};
        g_stat(file.path, &file.status);
        g_array_append_val(files, file);
    }
    g_array_sort(files, last_used_first);
    double bytes = 0;
    for (size_t i = 0; i < files->len; i++) {
        struct stored *file = &g_array_index(files, struct stored, i);
        bytes += (double)file->status.st_size;
        if (bytes > MOST_STORED_BYTES)
            g_unlink(file->path);
        g_free(file->path);
    }
}

struct runs {
    const struct reference *references;
    struct training *trainings;
};

static void run_one(void *user, size_t index) {
    const struct runs *runs = user;
    reference_run(&runs->references[index], &runs->trainings[index]);
}

bool reference_store_make(const struct reference *references, struct training *trainings,
                          size_t count) {
    parallel_for(count, count, run_one, &(struct runs){references, trainings});
    bool wrote = false;
    for (size_t i = 0; i < count && !interrupt_signal(); i++)
        wrote |= path_of(&references[i]) && write_run(path_of(&references[i]), &trainings[i]);
    if (wrote)
        forget_the_oldest();
    return !interrupt_signal();
}
