#include "sweep/weights_file.h"

#include "base/file.h"
#include "base/text.h"
#include "sweep/layout.h"

#include <errno.h>
#include <unistd.h>
#include <zip.h>

/* The magic word, version 1.0, and the length of the text that fills the rest. */
enum { NPY_HEADER_BYTES = 128, NPY_START_BYTES = 10 };
static const char npy_start[NPY_START_BYTES] = {
    '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - NPY_START_BYTES, 0};

struct tensor {
    const char *name;
    const double *values;
    size_t rows, columns; /* a vector has no columns */
};

const char *weights_file_name(const struct plan_cell *planned) {
    return intern_format("%s.npz", layout_file_stem(planned));
}

bool weights_file_prepare(const char *folder, const struct plan *plan, bool may_replace,
                          struct error *error) {
    if (!file_make_folders(folder, error))
        return false;
    if (access(folder, W_OK) != 0)
        return error_set(error, "cannot write to %s: %s", folder, strerror(errno));
    FOR_EACH (planned, plan->cells, may_replace ? 0 : plan->count) {
        g_autofree char *path = g_build_filename(folder, weights_file_name(planned), NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return error_set(error, "%s already exists; pass --force to replace it", path);
    }
    return true;
}

static bool add_tensor(zip_t *archive, const struct tensor *tensor) {
    size_t size = tensor->rows * MAX(tensor->columns, 1) * sizeof(double);
    g_autofree char *text =
        text_format("{'descr': '%cf8', 'fortran_order': False, 'shape': (%zu,%.0zu)}",
                    G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>', tensor->rows, tensor->columns);
    char *bytes = memory_resize(NULL, NPY_HEADER_BYTES + size, 1);
    memcpy(bytes, npy_start, NPY_START_BYTES);
    sprintf(bytes + NPY_START_BYTES, "%-*s\n", NPY_HEADER_BYTES - NPY_START_BYTES - 1, text);
    memcpy(bytes + NPY_HEADER_BYTES, tensor->values, size);
    zip_source_t *source =
        memory_checked(zip_source_buffer(archive, bytes, NPY_HEADER_BYTES + size, true));
    zip_int64_t index = zip_file_add(archive, tensor->name, source, 0);
    if (index < 0)
        zip_source_free(source);
    return index >= 0 &&
           zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

bool weights_file_write(const struct weights *weights, const char *folder, const char *name,
                        struct error *error) {
    const struct shape *shape = &weights->shape;
    const struct tensor tensors[] = {{"w1.npy", weights->w1, shape->hidden, shape->inputs},
                                     {"b1.npy", weights->b1, shape->hidden, 0},
                                     {"w2.npy", weights->w2, shape->classes, shape->hidden},
                                     {"b2.npy", weights->b2, shape->classes, 0}};
    g_autofree char *path = g_build_filename(folder, name, NULL);
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        return error_set(error, "cannot write %s: it is not a file that can be replaced", path);
    bool ok = true;
    FOR_EACH (tensor, tensors, COUNT_OF(tensors))
        ok = ok && add_tensor(archive, tensor);
    if (ok && zip_close(archive) == 0)
        return true;
    error_format(error, "cannot write %s: %s", path, zip_strerror(archive));
    zip_discard(archive);
    return false;
}
