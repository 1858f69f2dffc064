#include "regression/archive.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/text.h"
#include "regression/nights.h"
#include "results/fingerprint.h"
#include "results/result.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define BASELINE_FILE "baseline.json"
#define MACHINES_FOLDER "machines"

/* The lock is the kernel's, so a run that is killed leaves none behind. */
static bool lock_folder(struct archive *archive, struct error *error) {
    char *path = text_format("%s/lock", archive->folder);
    archive->lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    archive->is_locked = archive->lock >= 0;
    bool ok = archive->is_locked || error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (ok && flock(archive->lock, LOCK_EX | LOCK_NB) != 0)
        ok = errno == EWOULDBLOCK
                 ? error_set(error, "%s is in use by another mlpbench, so this one ran nothing",
                             archive->folder)
                 : error_set(error, "cannot lock %s: %s", path, strerror(errno));
    free(path);
    return ok;
}

static char *baseline_path(const char *machine_folder) {
    return text_format("%s/" BASELINE_FILE, machine_folder);
}

/* 2 if that folder's baseline is from the same models, 1 if from the same host, and otherwise 0. */
static int likeness(const char *machine_folder, const json_t *here) {
    struct error unused;
    char *path = baseline_path(machine_folder);
    json_t *baseline = result_read(path, &unused);
    char *name = result_machine_name(baseline, NULL), *own = result_machine_name(here, NULL);
    int score = !baseline ? 0
                : strcmp(name, own) == 0
                    ? 2
                    : json_equal(json_object_get(result_machine(baseline, NULL), "host"),
                                 json_object_get(result_machine(here, NULL), "host"));
    json_decref(baseline);
    free(path);
    free(name);
    free(own);
    return score;
}

/* A host whose GPU has gone, or been replaced, keeps its baseline: with a new one, every cell that
 * no longer runs would pass. */
static char *find_machine_folder(const char *folder) {
    json_t *here = json_pack("{so}", "machine", fingerprint_machine());
    char *machines = text_format("%s/" MACHINES_FOLDER, folder);
    char *name = result_machine_name(here, NULL);
    char *best = text_format("%s/%.12s", machines, checksum_of_bytes(name, strlen(name)).hex);
    char *own_baseline = baseline_path(best);
    DIR *listing = file_exists(own_baseline) ? NULL : opendir(machines);
    int best_score = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *other = text_format("%s/%s", machines, entry->d_name);
        int score = entry->d_name[0] == '.' ? 0 : likeness(other, here);
        bool is_better = score > best_score;
        free(is_better ? best : other);
        best = is_better ? other : best;
        best_score = is_better ? score : best_score;
    }
    if (listing)
        closedir(listing);
    json_decref(here);
    free(machines);
    free(name);
    free(own_baseline);
    return best;
}

bool archive_open(struct archive *archive, const char *folder, struct error *error) {
    archive->folder = text_copy(folder);
    archive->scratch = text_format("%s/unfinished-night", folder);
    if (!file_make_folders(folder, error) || !lock_folder(archive, error))
        return false;
    archive->machine_folder = find_machine_folder(folder);
    return true;
}

void archive_close(struct archive *archive) {
    if (archive->is_locked)
        close(archive->lock);
    free(archive->folder);
    free(archive->machine_folder);
    free(archive->scratch);
    *archive = (struct archive){0};
}

bool archive_clear_scratch(const struct archive *archive, struct error *error) {
    file_remove_tree(archive->scratch);
    return file_make_folders(archive->scratch, error);
}

/* Nights are numbered, so that their names keep their order whatever the clock does. */
char *archive_next_night(const struct archive *archive, const json_t *result) {
    char *folder = text_format("%s/" NIGHTS_FOLDER, archive->folder);
    DIR *listing = opendir(folder);
    unsigned long last = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        unsigned long number = strtoul(entry->d_name, NULL, 10);
        bool is_ours = strspn(entry->d_name, "0123456789") == 6;
        last = is_ours && number > last ? number : last;
    }
    if (listing)
        closedir(listing);
    free(folder);
    return text_format(NIGHTS_FOLDER "/%06lu-%.10s.json", last + 1,
                       json_get_text(result, "started", ""));
}

static bool write_into_new_folder(json_t *result, char *path, struct error *error) {
    char *folder = file_folder_of(path);
    bool ok = file_make_folders(folder, error) && result_write(result, path, error);
    free(folder);
    free(path);
    return ok;
}

bool archive_store_night(const struct archive *archive, const char *name, json_t *result,
                         struct error *error) {
    return write_into_new_folder(result, text_format("%s/%s", archive->folder, name), error);
}

bool archive_read_baseline(const struct archive *archive, json_t **baseline, struct error *error) {
    char *path = baseline_path(archive->machine_folder);
    bool exists = file_exists(path);
    *baseline = exists ? result_read(path, error) : NULL;
    free(path);
    g_autofree char *folder = text_path_for_shell(archive->folder);
    return *baseline || !exists ||
           error_set(error, "%s; `mlpbench accept %s` makes a new baseline from the last night",
                     error->text, folder);
}

bool archive_write_baseline(const struct archive *archive, json_t *baseline, struct error *error) {
    return write_into_new_folder(baseline, baseline_path(archive->machine_folder), error);
}
