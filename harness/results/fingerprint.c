#include "results/fingerprint.h"

#include "base/array.h"
#include "base/resources.h"
#include "base/text.h"
#include "build_commit.h"
#include "build_tools.h"
#include "results/gpu.h"

#include <sys/utsname.h>
#include <unistd.h>

/* From the first line of the form `name: value` or `name="value"`, or NULL. */
static json_t *read_field(const char *path, const char *name) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    json_t *value = NULL;
    for (char line[512]; !value && fgets(line, sizeof line, file);) {
        if (strncmp(line, name, strlen(name)) != 0)
            continue;
        char *start = line + strlen(name);
        start += strspn(start, " \t:=\"");
        start[strcspn(start, "\"\n")] = '\0';
        value = json_from_text(text_trim(start));
    }
    fclose(file);
    return value;
}

/* A virtual machine may give CPUs of several generations one name, with no number in it. */
static json_t *name_cpu(const char *architecture) {
    json_t *name = read_field("/proc/cpuinfo", "model name");
    json_t *family = read_field("/proc/cpuinfo", "cpu family");
    json_t *model = read_field("/proc/cpuinfo", "model\t");
    const char *text = name ? json_string_value(name) : architecture;
    json_t *named = family && model && !strpbrk(text, "0123456789")
                        ? json_sprintf("%s (family %s, model %s)", text, json_string_value(family),
                                       json_string_value(model))
                        : json_from_text(text);
    json_decref(name);
    json_decref(family);
    json_decref(model);
    return named;
}

json_t *fingerprint_machine(void) {
    struct utsname system = {0};
    uname(&system);
    json_t *machine = json_pack(
        "{so so si sI so so? so}", "cpu", name_cpu(system.machine), "architecture",
        json_from_text(system.machine), "cores", resources_affinity_cores(), "memory_bytes",
        (json_int_t)resources_memory_bytes(), "host", json_from_text(system.nodename), "os",
        read_field("/etc/os-release", "PRETTY_NAME"), "kernel", json_from_text(system.release));
    gpu_describe(machine);
    return machine;
}

json_t *fingerprint_build(void) {
    return json_pack("{ss ss ss ss ss? ss? sb}", "version", BUILD_VERSION, "commit", BUILD_COMMIT,
                     "compiler", BUILD_COMPILER, "flags", BUILD_FLAGS, "nvcc",
                     *BUILD_NVCC ? BUILD_NVCC : NULL, "nvcc_flags",
                     *BUILD_NVCC ? BUILD_NVCC_FLAGS : NULL, "nvtx", BUILD_HAS_NVTX);
}

static const char *text_of(const json_t *object, const char *name) {
    return intern_take(text_make_printable(json_to_text(json_object_get(object, name))));
}

bool fingerprint_same_machine(const json_t *then, const json_t *now, struct error *error) {
    /* Not the memory, which a virtual machine may gain and lose as it runs. */
    static const char *const fields[] = {"cpu",    "architecture", "cores",  "gpu", "gpu_uuid",
                                         "driver", "cuda",         "kernel", "os",  "host"};
    FOR_EACH (field, fields, COUNT_OF(fields))
        if (text_of(then, *field) != text_of(now, *field))
            return error_set(error, "the machine has changed: its %s was %s, and is now %s", *field,
                             text_of(then, *field), text_of(now, *field));
    return true;
}

const char *fingerprint_changes(const json_t *then, const json_t *now) {
    json_auto_t *both = json_object();
    json_t *unused;
    const char *changes = "", *name;
    json_object_update(both, (json_t *)then);
    json_object_update(both, (json_t *)now);
    json_object_foreach (both, name, unused)
        if (text_of(then, name) != text_of(now, name))
            changes = intern_join(changes, "; ",
                                  intern_format("%s was %s, and is %s", name, text_of(then, name),
                                                text_of(now, name)));
    return changes;
}

const char *fingerprint_name(const json_t *machine) {
    const char *gpu = json_get_text(machine, "gpu", "");
    return intern_format("%s%s%s", gpu, *gpu ? " and " : "",
                         json_get_text(machine, "cpu", "an unknown CPU"));
}

const char *fingerprint_own_name(void) {
    static const char *name;
    json_auto_t *machine = name ? NULL : fingerprint_machine();
    return name = name ? name : fingerprint_name(machine);
}
