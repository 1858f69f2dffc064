#include "plan/dataset_cache.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/prefix.h"
#include "base/range.h"
#include "base/text.h"
#include "dataset/source.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct cached_dataset *add(struct dataset_cache *cache, const char *name,
                                  const char *location) {
    struct cached_dataset **link = &cache->items;
    while (*link)
        link = &(*link)->next;
    *link = memory_zeroed(1, sizeof **link);
    (*link)->name = text_copy(name);
    (*link)->location = text_copy(location);
    return *link;
}

struct dataset *dataset_cache_reserve(struct dataset_cache *cache, const char *name) {
    return &add(cache, name, name)->dataset;
}

const struct dataset *dataset_cache_find(struct dataset_cache *cache, const char *name,
                                         const char *folder, struct error *error) {
    /* "MNIST" is the built-in one too, unless there is a folder of that name, as torchvision's is.
     */
    char *location = file_resolve(folder, name);
    if (strcmp(name, "mnist") == 0 ||
        (strcasecmp(name, "mnist") == 0 && !g_file_test(location, G_FILE_TEST_EXISTS))) {
        free(location);
        location = prefix_path(PREFIX_MNIST);
    }
    struct cached_dataset *item = cache->items;
    while (item && strcmp(item->location, location) != 0 && strcmp(item->location, name) != 0)
        item = item->next;
    bool ok = true;
    if (!item) {
        item = add(cache, name, location);
        range_push("load");
        ok = source_load(&item->dataset, location, error);
        range_pop();
    }
    free(location);
    return ok ? &item->dataset : NULL;
}

json_t *dataset_cache_describe(const struct dataset_cache *cache) {
    json_t *datasets = json_object();
    for (const struct cached_dataset *item = cache->items; item; item = item->next) {
        const struct dataset *dataset = &item->dataset;
        if (!json_object_get(datasets, dataset_identity(dataset)))
            json_object_set_new(datasets, dataset_identity(dataset),
                                json_pack("{so ss si si si si}", "name", json_from_text(item->name),
                                          "checksum", dataset->checksum.hex, "inputs",
                                          dataset->inputs, "classes", dataset->classes,
                                          "train_count", dataset->train.count, "test_count",
                                          dataset->test.count));
    }
    return datasets;
}

void dataset_cache_free(struct dataset_cache *cache) {
    while (cache->items) {
        struct cached_dataset *item = cache->items;
        cache->items = item->next;
        dataset_free(&item->dataset);
        free(item->name);
        free(item->location);
        free(item);
    }
}
