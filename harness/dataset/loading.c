#include "dataset/loading.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/range.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct share {
    int file;
    const char *mapped; /* NULL if the file is read */
    char *to;
    size_t first, end;
    int cause; /* an errno, or 0 */
    pthread_t thread;
};

static void *load_share(void *argument) {
    struct share *share = argument;
    if (share->mapped)
        memcpy(share->to + share->first, share->mapped + share->first, share->end - share->first);
    for (size_t at = share->first; !share->mapped && !share->cause && at < share->end;) {
        ssize_t size = pread(share->file, share->to + at, share->end - at, (off_t)at);
        share->cause = size > 0 ? 0 : size < 0 ? errno : EIO;
        at += (size_t)size;
    }
    return NULL;
}

/* These two return an errno, or 0. */
static int load(struct loading loading, int file, char *to, size_t size) {
    char *mapped = loading.maps ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (mapped == MAP_FAILED)
        return errno;
    struct share *shares = memory_zeroed(loading.threads, sizeof *shares);
    for (size_t i = 0; i < loading.threads; i++)
        shares[i] = (struct share){.file = file,
                                   .mapped = mapped,
                                   .to = to,
                                   .first = size * i / loading.threads,
                                   .end = size * (i + 1) / loading.threads};
    int cause = 0;
    size_t started = 1;
    while (started < loading.threads &&
           !(cause = pthread_create(&shares[started].thread, NULL, load_share, &shares[started])))
        started++;
    load_share(shares);
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(shares[i].thread, NULL);
        cause = cause ? cause : shares[i].cause;
    }
    free(shares);
    if (mapped)
        munmap(mapped, size);
    return cause;
}

static int load_copy(struct loading loading, int file, const struct shared_memory *original,
                     double *seconds) {
    /* Not from malloc(), which may or may not hand back pages that are in memory already. */
    char *to =
        mmap(NULL, original->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (to == MAP_FAILED)
        return errno;
    range_push("load");
    double start_s = clock_now_s();
    int cause = load(loading, file, to, original->size);
    *seconds = clock_now_s() - start_s;
    range_pop();
    if (!cause && memcmp(to, original->bytes, original->size) != 0)
        cause = EIO;
    munmap(to, original->size);
    return cause;
}

bool loading_time(struct loading loading, const struct dataset *dataset, double *seconds,
                  struct error *error) {
    *seconds = dataset->load_s;
    if (loading.threads == 0)
        return true;
    const char *folder = g_get_tmp_dir();
    g_autofree char *path = g_build_filename(folder, "mlpbench-XXXXXX", NULL);
    int file = mkostemp(path, O_CLOEXEC);
    FILE *copy = file >= 0 && unlink(path) == 0 ? memory_checked(fdopen(file, "w")) : NULL;
    bool written =
        copy && fwrite(dataset->memory.bytes, dataset->memory.size, 1, copy) && !fflush(copy);
    int cause = written ? load_copy(loading, file, &dataset->memory, seconds) : errno;
    if (copy)
        fclose(copy);
    return !cause || error_set(error,
                               "cannot load a copy of the dataset from %s: %s; TMPDIR can name "
                               "another folder",
                               folder, strerror(cause));
}
