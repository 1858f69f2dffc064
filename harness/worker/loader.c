#include "worker/loader.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/prefix.h"
#include "cell/precision.h"
#include "worker/kept_build.h"
#include "worker/loaded_files.h"
#include "worker/services.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL_PREFIX "mlpbench_variant_v"
enum { INTERFACE_VERSION = 1, MOST_VERSION_SOUGHT = 999 };

/* The sizes of version 1's structs as first released. */
#define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))
#define LEAST_VARIANT_SIZE END_OF(struct mlpbench_variant, ordering_options)
#define LEAST_OPTION_SIZE END_OF(struct mlpbench_option, help)

#define refuse(...) services_refuse(REPLY_NOT_A_PLUGIN, __VA_ARGS__)

static void *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;
    const char *cause = dlerror();
    size_t length = strlen(path);
    bool about_itself = strncmp(cause, path, length) == 0 && cause[length] == ':';
    if (about_itself)
        refuse("it is not an mlpbench plugin: it cannot be loaded as a shared library (%s)",
               cause + length + 2);
    else
        services_refuse(REPLY_DECLINED, "a library that it needs is missing (%s)", cause);
    return NULL;
}

static const struct mlpbench_variant *find_variant(void *library) {
    const struct mlpbench_variant *variant = dlsym(library, SYMBOL_PREFIX "1");
    if (variant)
        return variant;
    for (int version = 0; version <= MOST_VERSION_SOUGHT; version++) {
        char symbol[NAME_BYTES];
        snprintf(symbol, sizeof symbol, SYMBOL_PREFIX "%d", version);
        if (dlsym(library, symbol)) {
            refuse("it has plugin interface version %d, and this mlpbench loads version %d; "
                   "rebuild it against this mlpbench's variant.h",
                   version, INTERFACE_VERSION);
            return NULL;
        }
    }
    refuse("it is not an mlpbench plugin: it does not export " SYMBOL_PREFIX "1");
    return NULL;
}

static const struct mlpbench_variant *load_library(const char *path,
                                                   struct description *description) {
    void *library = open_library(path);
    services_leave(MLPBENCH_OK);
    description->links_openmp = library && dlsym(library, "GOMP_target_ext");
    return library ? find_variant(library) : NULL;
}

/* The adapter makes the variant. A script that it cannot run to its end is bad input. */
static const struct mlpbench_variant *load_script(const char *path) {
    int (*load)(const char *, const struct mlpbench_services *, const struct mlpbench_variant **);
    char *adapter = prefix_path(PREFIX_PYTHON_ADAPTER);
    void *library = dlopen(adapter, RTLD_NOW | RTLD_LOCAL);
    free(adapter);
    const struct mlpbench_variant *variant = NULL;
    int status = library && (*(void **)&load = dlsym(library, "mlpbench_load_script"))
                     ? load(path, &services, &variant)
                     : services.fail("cannot load the Python adapter (%s); install mlpbench again",
                                     dlerror());
    const char *(*list)(void) = NULL;
    *(void **)&list = variant ? dlsym(library, "mlpbench_list_modules") : NULL;
    loaded_files_ask_too(list);
    if (!services_leave(status) && status != MLPBENCH_DECLINED)
        services_set_status(REPLY_NOT_A_PLUGIN);
    return variant;
}

/* False if the text had to be cut. */
#define COPY(field, text)                                                                          \
    (snprintf(field, sizeof(field), "%s", (text) ? (text) : "") < (int)sizeof(field))

static bool describe_options(const struct mlpbench_variant *variant,
                             struct description *description) {
    if (variant->option_count > MOST_OPTIONS || (variant->option_count && !variant->options))
        return refuse("its options are NULL, or more than the limit of %d", MOST_OPTIONS);
    description->option_count = (uint32_t)variant->option_count;
    /* The stride is the plugin's own, since it may have been built with a longer struct. */
    const struct mlpbench_option *option = variant->options;
    for (size_t i = 0; i < variant->option_count; i++) {
        struct described_option *described = &description->options[i];
        if (option->size < LEAST_OPTION_SIZE || option->size != variant->options->size)
            return refuse("option %zu does not set .size to sizeof(struct mlpbench_option)", i + 1);
        if (!option->name || !option->default_value)
            return refuse("option %zu has no name or no default value", i + 1);
        if (!COPY(described->name, option->name) || !COPY(described->values, option->values) ||
            !COPY(described->default_value, option->default_value))
            return refuse("option %zu has a name, values or a default that is too long", i + 1);
        (void)COPY(described->help, option->help);
        option = (const void *)((const char *)option + option->size);
    }
    return true;
}

static bool describe(const struct mlpbench_variant *variant, struct description *description) {
    if (variant->size < LEAST_VARIANT_SIZE)
        return refuse("its struct has size %zu, and interface version %d needs at least %zu; set "
                      ".size to sizeof(struct mlpbench_variant)",
                      variant->size, INTERFACE_VERSION, LEAST_VARIANT_SIZE);
    const struct {
        const char *name;
        bool present;
    } required[] = {
        {"name", variant->name && *variant->name},
        {"create", variant->create != NULL},
        {"set_weights", variant->set_weights != NULL},
        {"train_epoch", variant->train_epoch != NULL},
        {"get_weights", variant->get_weights != NULL},
        {"evaluate", variant->evaluate != NULL},
        {"destroy", variant->destroy != NULL},
    };
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!required[i].present)
            return refuse("it does not set .%s", required[i].name);
    if (!precision_name(variant->default_precision) ||
        !(variant->precisions & variant->default_precision))
        return refuse("its .default_precision is not one of its .precisions");
    if (!COPY(description->name, variant->name))
        return refuse("its name is longer than the limit of %d bytes", NAME_BYTES - 1);
    (void)COPY(description->summary, variant->summary);
    (void)COPY(description->build, variant->build);
    description->precisions = variant->precisions;
    description->default_precision = variant->default_precision;
    description->has_ranks = variant->serve != NULL;
    description->has_together = variant->together != NULL;
    description->has_answer = variant->answer != NULL;
    description->role = variant->role;
    if (!COPY(description->tiling_options, variant->tiling_options) ||
        !COPY(description->ordering_options, variant->ordering_options) ||
        !COPY(description->size_options, variant->size_options))
        return refuse("one of its lists of options is longer than %d bytes", REASON_BYTES - 1);
    description->complete = describe_options(variant, description);
    return description->complete;
}

static void (*declared_destroy)(void *context);

/* By now it has loaded all that it needs, and has unloaded nothing. */
static void note_files_and_destroy(void *context) {
    loaded_files_note();
    declared_destroy(context);
}

const struct mlpbench_variant *loader_open(const char *path, struct description *description) {
    services_enter("loading");
    kept_build_load_libraries();
    const struct mlpbench_variant *declared =
        file_is_python(path) ? load_script(path) : load_library(path, description);
    /* The fields that were added after the plugin was built are zero. */
    static struct mlpbench_variant variant;
    if (!declared)
        return NULL;
    variant = (struct mlpbench_variant){declared->size, .name = NULL};
    memcpy(&variant, declared, declared->size < sizeof variant ? declared->size : sizeof variant);
    if (!describe(&variant, description))
        return NULL;
    declared_destroy = variant.destroy;
    variant.destroy = note_files_and_destroy;
    services_enter("in probe");
    return !variant.probe || services_leave(variant.probe(&services)) ? &variant : NULL;
}
