#include "regression/nights.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CACHE_FOLDER "cache"

/* Raise it whenever a summary changes its form. */
enum { SUMMARY_VERSION = 2, MOST_THREADS = 8, MOST_SUMMARY_BYTES = 256 << 20 };

struct reader {
    const char *folder;
    json_t *files, **outcomes; /* for each file: its night, or a string that says what is wrong */
    atomic_size_t next;
};

/* What a summary of the file must say that it is of, or NULL. Release with free(). */
static char *stamp_of(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool ok = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    unsigned char block[1 << 16];
    uLong crc = 0;
    for (ssize_t size = 1; ok && size > 0;) {
        size = read(file, block, sizeof block);
        ok = size >= 0;
        crc = crc32(crc, block, ok ? (uInt)size : 0);
    }
    if (file >= 0)
        close(file);
    return ok ? text_format("%d %lld %08lx", SUMMARY_VERSION, (long long)status.st_size, crc)
              : NULL;
}

static json_t *summarise(const json_t *result, json_t *index) {
    json_t *cells = json_object(), *cell;
    const char *key;
    json_object_foreach (index, key, cell) {
        char *label = cell_label(cell, result_datasets(result));
        double train_s = cell_is_timed(cell) ? cell_summary(cell, "train_s").median : NAN;
        const json_t *fails = json_object_get(json_object_get(cell, "nightly"), "fails");
        json_object_set_new(cells, key,
                            json_pack("[ssob]", label, cell_status(cell),
                                      json_from_number(train_s > 0 ? train_s : NAN),
                                      json_is_true(fails)));
        free(label);
        if (json_object_get(cell, "machine")) {
            char *own = result_machine_name(result, cell);
            json_array_append_new(json_object_get(cells, key), json_string(own));
            free(own);
        }
    }
    char *machine = result_machine_name(result, NULL);
    json_t *night = json_pack("{so so ss sO? so}", "started",
                              json_from_text(json_get_text(result, "started", "")), "commit",
                              json_from_text(result_commit(result)), "machine", machine, "plugins",
                              json_object_get(result, "plugins"), "cells", cells);
    free(machine);
    return night;
}

static json_t *read_whole(const char *path, struct error *error) {
    json_t *result = result_read(path, error);
    json_t *index = result ? result_index(result, error) : NULL;
    bool ok = result && (index || error_locate(error, path)) &&
              (result_is_complete(result) || error_set(error, "%s: its sweep is unfinished", path));
    json_t *night = ok ? summarise(result, index) : NULL;
    json_decref(index);
    json_decref(result);
    return night;
}

/* NULL unless there is a summary with that stamp. */
static json_t *read_summary(const char *path, const char *stamp) {
    struct error unused;
    char *text = file_read_text(path, MOST_SUMMARY_BYTES, &unused);
    json_t *night = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    if (strcmp(json_get_text(night, "stamp", ""), stamp) == 0)
        return night;
    json_decref(night);
    return NULL;
}

/* A torn one is no JSON, and one that cannot be written only costs time, so nothing is checked. */
static void write_summary(const char *path, json_t *night, const char *stamp) {
    struct error unused;
    char *folder = file_folder_of(path);
    json_object_set_new(night, "stamp", json_string(stamp));
    if (file_make_folders(folder, &unused))
        json_dump_file(night, path, JSON_COMPACT); /* with every digit */
    free(folder);
}

static json_t *read_night(const char *folder, const char *file) {
    char *path = text_format("%s/%s", folder, file), *stamp = stamp_of(path);
    char *cached = text_format("%s/" CACHE_FOLDER "/%s.summary", folder, file);
    struct error error;
    error_format(&error, "%s: it is not a file that can be read", path);
    json_t *night = stamp ? read_summary(cached, stamp) : NULL;
    if (stamp && !night && (night = read_whole(path, &error)))
        write_summary(cached, night, stamp);
    json_object_set_new(night, "file", json_from_text(file));
    free(path);
    free(stamp);
    free(cached);
    return night ? night : json_from_text(error.text);
}

static void *read_some(void *shared) {
    struct reader *reader = shared;
    for (size_t i; (i = reader->next++) < json_array_size(reader->files);)
        reader->outcomes[i] =
            read_night(reader->folder, json_string_value(json_array_get(reader->files, i)));
    return NULL;
}

static void read_all(struct reader *reader) {
    pthread_t threads[MOST_THREADS];
    long helpers = 0, cores = sysconf(_SC_NPROCESSORS_ONLN);
    while (helpers + 1 < cores && helpers + 1 < MOST_THREADS &&
           pthread_create(&threads[helpers], NULL, read_some, reader) == 0)
        helpers++;
    read_some(reader);
    while (helpers-- > 0)
        pthread_join(threads[helpers], NULL);
}

static int is_result(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix && strcasecmp(suffix, ".json") == 0;
}

static bool list_results(json_t *files, const char *folder, const char *inside) {
    char *path = text_format("%s/%s", folder, inside);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_result, alphasort), cause = errno;
    for (int i = 0; i < count; i++) {
        char *file = text_format("%s%s", inside, entries[i]->d_name);
        json_array_append_new(files, json_string_nocheck(file));
        free(file);
        free(entries[i]);
    }
    free(entries);
    free(path);
    errno = cause;
    return count >= 0;
}

static int by_start(const void *left, const void *right) {
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    int order = strcmp(json_get_text(a, "started", ""), json_get_text(b, "started", ""));
    return order ? order : strcmp(json_get_text(a, "file", ""), json_get_text(b, "file", ""));
}

bool nights_read(struct nights *nights, const char *folder, struct error *error) {
    *nights = (struct nights){json_array(), json_array()};
    json_object_seed(0); /* before there are threads to race for it */
    struct reader reader = {.folder = folder, .files = json_array()};
    bool ok = (list_results(reader.files, folder, "") &&
               (list_results(reader.files, folder, NIGHTS_FOLDER "/") || errno == ENOENT)) ||
              error_set(error, "cannot read the folder %s: %s", folder, strerror(errno));
    size_t count = json_array_size(reader.files), kept = 0;
    reader.outcomes = memory_zeroed(count, sizeof(json_t *));
    read_all(&reader);
    for (size_t i = 0; i < count; i++) {
        if (json_is_string(reader.outcomes[i]))
            json_array_append_new(nights->damaged, reader.outcomes[i]);
        else
            reader.outcomes[kept++] = reader.outcomes[i];
    }
    qsort(reader.outcomes, kept, sizeof(json_t *), by_start);
    for (size_t i = 0; i < kept; i++)
        json_array_append_new(nights->read, reader.outcomes[i]);
    free(reader.outcomes);
    json_decref(reader.files);
    return ok;
}

void nights_free(struct nights *nights) {
    json_decref(nights->read);
    json_decref(nights->damaged);
    *nights = (struct nights){0};
}

double nights_train_s(const json_t *night, const char *key) {
    const json_t *cell = json_object_get(json_object_get(night, "cells"), key);
    double train_s = json_number_value(json_array_get(cell, NIGHT_TRAIN_S));
    return train_s > 0 ? train_s : NAN;
}
