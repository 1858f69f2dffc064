/* A sweep file, as far as its plan. The catalog and the cache are stand-ins, so that no name in an
 * input opens a plugin or a dataset. */
#include "fuzzing.h"
#include "plan/plan.h"

#include <mlpbench/variant.h>

struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error) {
    (void)catalog, (void)folder;
    static struct plugin plugins[] = {{.name = "a"}, {.name = "b"}};
    if (*name != 'a' && *name != 'b') {
        error_format(error, "unknown variant");
        return NULL;
    }
    struct plugin *plugin = &plugins[*name - 'a'];
    plugin->described = true;
    plugin->precisions = MLPBENCH_FP32 | MLPBENCH_FP16;
    plugin->default_precision = MLPBENCH_FP32;
    static struct plugin_option options[2][2]; /* b's second option hides a key of the harness's */
    static const char *choices[] = {"on", "off"};
    plugin->options = options[*name - 'a'];
    plugin->option_count = 2;
    plugin->options[0] =
        (struct plugin_option){"mode", "on", .choices = choices, .choice_count = 2};
    plugin->options[1] =
        (struct plugin_option){*name == 'a' ? "note" : "load", "", .is_size = *name == 'a'};
    return plugin;
}

void catalog_name_apart(struct catalog *catalog) {
    (void)catalog;
}

void catalog_free(struct catalog *catalog) {
    (void)catalog;
}

const struct dataset *dataset_cache_find(struct dataset_cache *cache, const char *name,
                                         const char *folder, struct error *error) {
    (void)cache, (void)name, (void)folder, (void)error;
    static const struct dataset dataset = {
        784, 10, {.count = 60000}, {.count = 10000}, .load_s = 0};
    return &dataset;
}

void dataset_cache_free(struct dataset_cache *cache) {
    (void)cache;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_files(data, size, (const char *[]){"s.conf"}, 1);
    struct spec spec = {0};
    struct plan plan = {0};
    struct error error;
    if (spec_read_file(&spec, "s.conf", &error) && plan_build(&plan, &spec, &error))
        for (size_t i = 0; i < plan.count; i++)
            if (plan.cells[i].workload.batch < 1 || !(plan.cells[i].workload.rate > 0))
                abort();
    plan_free(&plan);
    spec_free(&spec);
    return 0;
}
