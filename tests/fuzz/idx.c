/* The four files of a dataset. */
#include "fuzzing.h"
#include "workload/idx_set.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"train-images-idx3-ubyte", "train-labels-idx1-ubyte",
                                        "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"};
    write_files(data, size, paths, COUNT_OF(paths));
    struct dataset dataset;
    struct error error;
    if (idx_set_load(&dataset, ".", &error))
        for (size_t i = 0; i < (size_t)dataset.train.count + dataset.test.count; i++)
            if (dataset.train.labels[i] >= dataset.classes) /* the test labels follow them */
                abort();
    dataset_free(&dataset);
    return 0;
}
