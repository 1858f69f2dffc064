#include "limits/limits.h"

#include "base/array.h"
#include "base/checksum.h"
#include "base/clock.h"
#include "base/prefix.h"
#include "base/program.h"
#include "base/text.h"
#include "limits/cpu.h"
#include "results/fingerprint.h"

#include <math.h>

const char *const device_kind_names[DEVICE_KINDS] = {"cpu", "gpu"};

#define LIMIT_ROW(constant, name, label, unit, unit_name) {name, label, unit, unit_name},
const struct limit_row limit_rows[LIMIT_COUNT] = {EACH_LIMIT(LIMIT_ROW)};

json_t *limits_describe(const struct limits *limits) {
    json_t *described = json_pack("{ss}", "measured", limits->measured);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (!isnan(limits->of[limit]))
            json_object_set_new(described, limit_rows[limit].name, json_real(limits->of[limit]));
    return described;
}

/* False unless it has what every device has. */
static bool read_limits(struct limits *limits, const json_t *described) {
    limits->measured = intern(json_get_text(described, "measured", clock_stamp_now().text));
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        double value = json_get_number(described, limit_rows[limit].name);
        limits->of[limit] = value > 0 ? value : NAN;
    }
    return !isnan(limits->of[LIMIT_FP64] + limits->of[LIMIT_FP32] + limits->of[LIMIT_CACHE] +
                  limits->of[LIMIT_MEMORY] + limits->of[LIMIT_CORES]);
}

/* It is a program of its own, so that this one needs no CUDA library. */
static bool measure_gpu(struct limits *limits, struct error *error) {
    g_autofree char *path = prefix_path(PREFIX_GPU_LIMITS);
    g_autofree char *output = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, "this build has no GPU code");
    json_auto_t *command = json_array();
    program_add_word(command, "%s", path);
    if (!program_run(command, &output, error))
        return output && *text_trim(output) ? error_set(error, "%s", text_trim(output)) : false;
    json_auto_t *described = json_loads(output, 0, NULL);
    return read_limits(limits, described) || error_set(error, "%s gave no limits", path);
}

static const char *cache_path(enum device_kind device) {
    json_t *machine = fingerprint_machine();
    json_object_del(machine, "memory_bytes"); /* which a virtual machine may gain and lose */
    json_auto_t *subject =
        json_pack("[soo]", device_kind_names[device], machine, fingerprint_build());
    g_autofree char *key = json_to_key(subject);
    return intern_take(g_strdup_printf("%s/mlpbench/limits/%.32s.json", g_get_user_cache_dir(),
                                       checksum_of_bytes(key, strlen(key)).hex));
}

/* A cache that cannot be written costs only time. */
static void keep(const struct limits *limits, const char *path) {
    json_auto_t *described = limits_describe(limits);
    g_autofree char *text = json_dumps(described, JSON_INDENT(2));
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    g_file_set_contents(path, text, -1, NULL);
}

bool limits_get(struct limits *limits, enum device_kind device, bool afresh, struct error *error) {
    const char *path = cache_path(device);
    json_auto_t *cached = json_load_file(path, 0, NULL);
    bool is_cached = read_limits(limits, cached);
    if (is_cached && !afresh)
        return true;
    struct limits earlier = *limits;
    read_limits(limits, NULL);
    if (!(device == DEVICE_CPU ? cpu_measure(limits, error) : measure_gpu(limits, error)))
        return false;
    for (enum limit limit = 0; is_cached && limit < LIMIT_CORES; limit++)
        limits->of[limit] =
            (limit >= LIMIT_LAUNCH ? fmin : fmax)(limits->of[limit], earlier.of[limit]);
    keep(limits, path);
    return true;
}
