#include "base/clock.h"
#include "workload/csv_set.h"
#include "workload/idx_set.h"
#include "workload/npz_set.h"

/* Each calls dataset_create() and fills it in. */
static bool (*const readers[SOURCE_FORMS])(struct dataset *, const struct source *,
                                           struct error *) = {
    [SOURCE_IDX] = idx_set_read, [SOURCE_NPZ] = npz_set_read, [SOURCE_CSV] = csv_set_read};

bool source_load(struct dataset *dataset, const char *location, struct error *error) {
    *dataset = (struct dataset){0};
    struct source source;
    bool ok = source_find(&source, location, error);
    double start_s = clock_now_s();
    ok = ok && readers[source.form](dataset, &source, error);
    dataset->load_s = clock_now_s() - start_s;
    source_free(&source);
    return ok && (dataset_finish(dataset, error) || error_locate(error, location));
}
