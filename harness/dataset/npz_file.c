#include "dataset/npz_file.h"

#include "base/text.h"
#include "dataset/stream.h"

#include <fnmatch.h>
#include <glib.h>

enum { MOST_READ_BYTES = 1 << 30, MOST_NAMES_SHOWN = 8 };

static const char *const names[SOURCE_ROLES][2] = {
    [SOURCE_TRAIN] = {"x_train.npy", "train_images.npy"},
    [SOURCE_TRAIN_LABELS] = {"y_train.npy", "train_labels.npy"},
    [SOURCE_TEST] = {"x_test.npy", "test_images.npy"},
    [SOURCE_TEST_LABELS] = {"y_test.npy", "test_labels.npy"}};

bool npz_file_is_named(const char *path) {
    return fnmatch("*.npz", path, FNM_CASEFOLD) == 0;
}

bool npz_file_has_several(const char *path) {
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    bool several = zip_get_num_entries(archive, 0) > 1;
    g_clear_pointer(&archive, zip_discard);
    return several;
}

static bool refuse_archive(const char *path, struct error *error) {
    char start[32] = "";
    struct stream *stream = stream_open(path, error);
    if (!stream)
        return false;
    size_t size = stream_read(stream, start, sizeof start - 1);
    const char *mistake = stream_mistaken_for(stream_is_packed(stream) ? "\x1f\x8b" : start);
    if (!stream_is_packed(stream) && (size == 0 || g_str_has_prefix(start, "PK")))
        error_format(error, "the file is %s; download it again",
                     size ? "truncated or damaged" : "empty");
    else
        error_format(error, "not a .npz file: %s", mistake ? mistake : "it is no zip archive");
    stream_close(stream);
    return false;
}

static bool refuse_missing(zip_t *archive, enum source_role role, struct error *error) {
    g_autofree char *held = NULL;
    zip_int64_t count = zip_get_num_entries(archive, 0);
    for (zip_int64_t i = 0; i < MIN(count, MOST_NAMES_SHOWN); i++)
        text_join(&held, ", ", "%.128s", zip_get_name(archive, (zip_uint64_t)i, 0));
    return error_set(error, "it has no %s or %s, but %s%s", names[role][0], names[role][1],
                     held ? held : "nothing",
                     count == 1 ? "; files of one array each are named like train-images.npz"
                     : count > MOST_NAMES_SHOWN ? " and more"
                                                : "");
}

bool npz_file_open(struct array *array, enum source_role role, bool has_set, struct error *error) {
    array->archive = zip_open(array->name, ZIP_RDONLY, NULL);
    if (!array->archive)
        return refuse_archive(array->name, error);
    zip_int64_t index = has_set ? -1 : 0;
    for (size_t i = 0; index < 0 && i < G_N_ELEMENTS(names[role]); i++)
        if ((index = zip_name_locate(array->archive, names[role][i], ZIP_FL_NOCASE)) >= 0)
            array->name = names[role][i];
    if (index < 0)
        return refuse_missing(array->archive, role, error);
    array->member = zip_fopen_index(array->archive, (zip_uint64_t)index, 0);
    return array->member ||
           error_set(error, "it is damaged, encrypted, or compressed as NumPy does not");
}

size_t npz_file_read(struct array *array, char *bytes, size_t size) {
    size_t done = 0;
    for (zip_int64_t got = 1; done < size && got > 0; done += (size_t)MAX(got, 0))
        got = zip_fread(array->member, bytes + done, MIN(size - done, MOST_READ_BYTES));
    return done;
}

bool npz_file_is_sound(struct array *array, struct error *error) {
    zip_error_t *fault = zip_file_get_error(array->member);
    int code = zip_error_code_zip(fault);
    return code == ZIP_ER_OK ||
           error_set(error, "it is damaged: %s; download it again",
                     code == ZIP_ER_CRC ? "its checksum is wrong" : zip_error_strerror(fault));
}
