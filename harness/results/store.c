#include "results/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cell/record.h"
#include "results/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Waiting this many times the last rewrite's duration keeps rewrites under 5% of a sweep. */
#define REWRITE_PATIENCE 20

/* The journal survives the process at once, and a power cut after this long. */
#define SYNC_INTERVAL_S 1.0

static off_t journal_size(const struct store *store) {
    struct stat status;
    return fstat(store->journal, &status) == 0 ? status.st_size : 0;
}

static bool lock_journal(struct store *store, struct error *error) {
    for (;;) {
        int journal = open(store->journal_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        if (journal < 0)
            return error_set(error, "cannot write %s: %s", store->journal_path, strerror(errno));
        /* Some cluster file systems have no locks, which is no reason to refuse. */
        if (flock(journal, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(journal);
            store->is_taken = true;
            return error_set(error, "%s is being written by another mlpbench", store->path);
        }
        struct stat status;
        if (fstat(journal, &status) != 0 || status.st_nlink > 0) {
            store->journal = journal;
            return true;
        }
        close(journal); /* its last owner finished and removed it just now */
    }
}

bool store_open(struct store *store, const char *path, enum store_mode mode, struct error *error) {
    char *real = realpath(path, NULL);
    *store = (struct store){
        .path = real ? real : text_copy(path), .journal_path = journal_path(path), .journal = -1};
    struct stat status;
    if (!*file_name_of(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(error, "'%s' is not a regular file; a result needs a file's name", path);
    char *folder = g_path_get_dirname(path);
    bool ok = file_make_folders(folder, error) && lock_journal(store, error);
    free(folder);
    if (!ok || mode == STORE_REPLACE)
        return ok;
    store->is_taken = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!store->is_taken)
        return journal_size(store) == 0 ||
               error_set(error,
                         "%s holds samples, but its result is gone; put %s back, or pass "
                         "--force to discard them",
                         store->journal_path, path);
    if (mode == STORE_NEW)
        return error_set(error,
                         "%s already exists; pass --resume to finish it, or --force to "
                         "replace it",
                         path);
    store->result = result_read(path, error);
    return store->result != NULL;
}

static bool rewrite(struct store *store, struct error *error) {
    double start_s = clock_now_s();
    bool ok = result_write(store->result->document, store->path, error);
    store->written_at_s = clock_now_s();
    store->write_took_s = store->written_at_s - start_s;
    return ok;
}

static bool empty_journal(struct store *store, struct error *error) {
    return ftruncate(store->journal, 0) == 0 ||
           error_set(error, "cannot write %s: %s", store->journal_path, strerror(errno));
}

bool store_begin(struct store *store, struct error *error) {
    return !store->path || (rewrite(store, error) && empty_journal(store, error));
}

bool store_reserve(struct store *store, size_t bytes, struct error *error) {
    if (!store->path)
        return true;
    off_t size = journal_size(store);
    struct rlimit limit;
    int cause = fallocate(store->journal, FALLOC_FL_KEEP_SIZE, size, (off_t)bytes) == 0 ? 0 : errno;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size + bytes > limit.rlim_cur)
        cause = EFBIG;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return error_set(error, "cannot write %s: %s", store->journal_path, strerror(cause));
    return true;
}

static bool append(struct store *store, const json_t *entry, struct error *error) {
    char *line = memory_checked(json_dumps(entry, JSON_FLAGS | JSON_COMPACT));
    size_t size = strlen(line) + 1, done = 0;
    line[size - 1] = '\n';
    for (ssize_t written = 0; done < size && written >= 0;
         done += written > 0 ? (size_t)written : 0)
        written = write(store->journal, line + done, size - done);
    line[size - 1] = '\0';
    if (done < size) {
        store->unsaved = line;
        return error_set(error, "cannot write %s: %s", store->journal_path, strerror(errno));
    }
    free(line);
    if (clock_now_s() - store->synced_at_s >= SYNC_INTERVAL_S) {
        fdatasync(store->journal);
        store->synced_at_s = clock_now_s();
    }
    return true;
}

bool store_record(struct store *store, size_t cell, json_t *members, json_t *sample,
                  struct error *error) {
    json_auto_t *entry = journal_entry(store->result->document, cell, members, sample);
    bool ok = journal_apply(store->result->document, entry) ||
              error_set(error, "the result's id or journal_entries is damaged");
    ok = ok && (!store->path || append(store, entry, error));
    record_read_outcome(&store->result->cells[cell]);
    bool due = clock_now_s() - store->written_at_s >= REWRITE_PATIENCE * store->write_took_s;
    return ok && (!store->path || !due || rewrite(store, error));
}

bool store_end(struct store *store, bool complete, struct error *error) {
    json_t *document = store->result->document;
    store->result->is_complete = complete;
    json_object_set_new(document, "complete", json_boolean(complete));
    if (complete && !json_object_get(document, "finished"))
        json_object_set_new(document, "finished", json_string(clock_stamp_now().text));
    if (!store->path)
        return true;
    if (!rewrite(store, error))
        return false;
    free(store->unsaved);
    store->unsaved = NULL;
    return empty_journal(store, error);
}

void store_close(struct store *store) {
    if (store->path && store->journal >= 0) {
        if (journal_size(store) == 0)
            unlink(store->journal_path);
        close(store->journal);
    }
    result_free(&store->result);
    free(store->path);
    free(store->journal_path);
    free(store->unsaved);
    *store = (struct store){0};
}
