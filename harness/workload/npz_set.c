#include "workload/npz_set.h"

#include "base/text.h"
#include "workload/npy_array.h"
#include "workload/stream.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_READ_BYTES = 1 << 30, MOST_NAMES_SHOWN = 8, IGNORE_CASE = 2 };

static const char *const names[SOURCE_ROLES][2] = {
    [SOURCE_TRAIN] = {"x_train.npy", "train_images.npy"},
    [SOURCE_TRAIN_LABELS] = {"y_train.npy", "train_labels.npy"},
    [SOURCE_TEST] = {"x_test.npy", "test_images.npy"},
    [SOURCE_TEST_LABELS] = {"y_test.npy", "test_labels.npy"}};

struct archive {
    unzFile zip;
    size_t bytes;
    const char *members[SOURCE_ROLES];
    struct npy_array arrays[SOURCE_ROLES];
};

static bool read_member(void *zip, void *bytes, size_t size, struct error *error) {
    for (size_t done = 0; done < size;) {
        size_t wanted = size - done < MOST_READ_BYTES ? size - done : MOST_READ_BYTES;
        int got = unzReadCurrentFile(zip, (char *)bytes + done, (unsigned)wanted);
        if (got <= 0)
            return error_set(error, "it is %s; download it again", got ? "damaged" : "truncated");
        done += (size_t)got;
    }
    return true;
}

static bool refuse_missing(unzFile zip, enum source_role role, struct error *error) {
    char *held = NULL, name[128] = "";
    int status = unzGoToFirstFile(zip);
    for (int i = 0; status == UNZ_OK && i < MOST_NAMES_SHOWN; i++, status = unzGoToNextFile(zip))
        if (unzGetCurrentFileInfo64(zip, NULL, name, sizeof name - 1, NULL, 0, NULL, 0) == UNZ_OK)
            text_join(&held, ", ", "%s", name);
    error_format(error, "it has no %s or %s, but %s%s", names[role][0], names[role][1],
                 held ? held : "nothing", status == UNZ_OK ? " and more" : "");
    free(held);
    return false;
}

/* The sizes are checked before anything is allocated for data that cannot be there. */
static bool open_array(struct archive *archive, enum source_role role, struct error *error) {
    struct npy_array *array = &archive->arrays[role];
    unz_file_info64 member;
    *array = (struct npy_array){.read = read_member, .from = archive->zip};
    if (unzGetCurrentFileInfo64(archive->zip, &member, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
        member.flag & 1 || (member.compression_method && member.compression_method != Z_DEFLATED) ||
        unzOpenCurrentFile(archive->zip) != UNZ_OK)
        return error_set(error, "it is damaged, encrypted, or compressed as NumPy does not");
    if (!npy_array_read_header(array, error))
        return false;
    if (npy_array_file_bytes(array) != member.uncompressed_size ||
        member.uncompressed_size / STREAM_BEST_RATIO > archive->bytes)
        return error_set(error, "counts disagree: its header's %u items are not what it holds",
                         array->count);
    if (source_is_labels(role) && array->item_values > 1)
        return error_set(error,
                         "it has %s values for each label; if they are one-hot, save their "
                         "argmax",
                         array->item_shape);
    return source_is_labels(role) || array->dimensions > 1 ||
           error_set(error, "it holds labels, where images belong");
}

/* Reads the array's header, and with a `part` its data too. */
static bool read_array(struct archive *archive, enum source_role role, struct dataset_part *part,
                       struct error *error) {
    const char *name = names[role][0];
    if (unzLocateFile(archive->zip, name, IGNORE_CASE) != UNZ_OK &&
        unzLocateFile(archive->zip, name = names[role][1], IGNORE_CASE) != UNZ_OK)
        return refuse_missing(archive->zip, role, error);
    archive->members[role] = name;
    struct npy_array before = archive->arrays[role], *array = &archive->arrays[role];
    bool ok = open_array(archive, role, error);
    if (ok && part && (array->count != before.count || array->item_values != before.item_values))
        ok = error_set(error, "it changed while it was being read");
    if (ok && part)
        ok = source_is_labels(role) ? npy_array_read_labels(array, part->labels, error)
                                    : npy_array_read_pixels(array, part->pixels, error);
    if (unzCloseCurrentFile(archive->zip) != UNZ_OK && ok)
        ok = error_set(error, "it is damaged: its checksum is wrong; download it again");
    return ok || error_locate(error, name);
}

static bool check_counts(const struct archive *archive, enum source_role images,
                         enum source_role labels, struct error *error) {
    return archive->arrays[images].count == archive->arrays[labels].count ||
           error_set(error, "counts disagree: %s has %u images, and %s has %u labels",
                     archive->members[images], archive->arrays[images].count,
                     archive->members[labels], archive->arrays[labels].count);
}

static bool read_archive(struct dataset *dataset, struct archive *archive, struct error *error) {
    const struct npy_array *train = &archive->arrays[SOURCE_TRAIN];
    const struct npy_array *test = &archive->arrays[SOURCE_TEST];
    for (enum source_role role = 0; role < SOURCE_ROLES; role++)
        if (!read_array(archive, role, NULL, error))
            return false;
    if (strcmp(train->item_shape, test->item_shape) != 0)
        return error_set(error, "image sizes disagree: %s has %s, and %s has %s",
                         archive->members[SOURCE_TRAIN], train->item_shape,
                         archive->members[SOURCE_TEST], test->item_shape);
    bool ok = check_counts(archive, SOURCE_TRAIN, SOURCE_TRAIN_LABELS, error) &&
              check_counts(archive, SOURCE_TEST, SOURCE_TEST_LABELS, error) &&
              dataset_create(dataset, train->item_values, train->count, test->count, error);
    for (enum source_role role = 0; ok && role < SOURCE_ROLES; role++)
        ok =
            read_array(archive, role, role < SOURCE_TEST ? &dataset->train : &dataset->test, error);
    return ok;
}

static bool refuse_archive(const char *path, struct error *error) {
    char start[32] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "%s", strerror(errno));
    size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    if (size == 0 || strncmp(start, "PK", 2) == 0)
        return error_set(error, "the file is %s; download it again",
                         size ? "truncated or damaged" : "empty");
    const char *mistake = stream_mistaken_for(start);
    return error_set(error, "not a .npz file: %s", mistake ? mistake : "it is no zip archive");
}

bool npz_set_read(struct dataset *dataset, const struct source *source, struct error *error) {
    const char *path = source->paths[SOURCE_TRAIN];
    struct stat status = {0};
    stat(path, &status);
    struct archive archive = {.zip = unzOpen64(path), .bytes = (size_t)status.st_size};
    bool ok = archive.zip ? read_archive(dataset, &archive, error) : refuse_archive(path, error);
    if (archive.zip)
        unzClose(archive.zip);
    return ok || error_locate(error, path);
}
