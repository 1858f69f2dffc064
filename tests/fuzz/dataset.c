/* The files of a dataset. The input's first byte picks their form. */
#include "dataset/source.h"
#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        size_t count;
        const char *paths[SOURCE_ROLES];
    } forms[] = {{4,
                  {"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte",
                   "t10k-labels-idx1-ubyte"}},
                 {1, {"d.npz"}},
                 {2, {"train.csv", "test.csv"}},
                 {4, {"x_train.npy", "y_train.npy", "x_test.npy", "y_test.npy"}}};
    if (size == 0)
        return 0;
    size_t form = data[0] % COUNT_OF(forms);
    write_files(data + 1, size - 1, forms[form].paths, forms[form].count);
    struct dataset dataset;
    struct error error;
    if (source_load(&dataset, forms[form].paths[0], &error))
        for (size_t i = 0; i < (size_t)dataset.train.count + dataset.test.count; i++)
            if (dataset.train.labels[i] >= dataset.classes) /* the test labels follow them */
                abort();
    dataset_free(&dataset);
    return 0;
}
