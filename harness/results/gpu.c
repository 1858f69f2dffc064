#include "results/gpu.h"

#include "base/memory.h"
#include "base/prefix.h"
#include "base/program.h"
#include "base/text.h"
#include "worker/protocol.h"

#include <dlfcn.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2 };
enum { TEXT_BYTES = 96 };

#define MOST_CLOCK_CHANGE 0.1

/* In the order of NVML's bits. The others are settings, which hold for every sample alike. */
static const struct {
    const char *name;
    bool disturbs;
} throttles[] = {
    {"idle", false},
    {"application_clocks", false},
    {"power_cap", true},
    {"hardware_slowdown", true},
    {"sync_boost", true},
    {"software_thermal", true},
    {"hardware_thermal", true},
    {"power_brake", true},
    {"display_clocks", false},
};

/* Declared here, so that the build needs no nvml.h. */
static struct {
    int (*init)(void);
    int (*driver_version)(char *text, unsigned size);
    int (*cuda_version)(int *version);
    int (*count)(unsigned *count);
    int (*by_index)(unsigned index, void **card);
    int (*by_uuid)(const char *uuid, void **card);
    int (*parent)(void *instance, void **card);
    int (*name)(void *card, char *text, unsigned size);
    int (*uuid)(void *card, char *text, unsigned size);
    int (*clock)(void *card, int clock, unsigned *mhz);
    int (*throttle_reasons)(void *card, unsigned long long *bits);
    int (*compute_processes)(void *card, unsigned *count, void *processes);
    int (*graphics_processes)(void *card, unsigned *count, void *processes);
} nvml;

/* Finds a function by its present name, or else by its older one. */
static bool find(void *library, void *function, const char *name, const char *older) {
    void *address = dlsym(library, name);
    if (!address && older)
        address = dlsym(library, older);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    return library && find(library, &nvml.init, "nvmlInit_v2", NULL) &&
           find(library, &nvml.driver_version, "nvmlSystemGetDriverVersion", NULL) &&
           find(library, &nvml.cuda_version, "nvmlSystemGetCudaDriverVersion", NULL) &&
           find(library, &nvml.count, "nvmlDeviceGetCount_v2", NULL) &&
           find(library, &nvml.by_index, "nvmlDeviceGetHandleByIndex_v2", NULL) &&
           find(library, &nvml.by_uuid, "nvmlDeviceGetHandleByUUID", NULL) &&
           find(library, &nvml.parent, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle", NULL) &&
           find(library, &nvml.name, "nvmlDeviceGetName", NULL) &&
           find(library, &nvml.uuid, "nvmlDeviceGetUUID", NULL) &&
           find(library, &nvml.clock, "nvmlDeviceGetClockInfo", NULL) &&
           find(library, &nvml.throttle_reasons, "nvmlDeviceGetCurrentClocksEventReasons",
                "nvmlDeviceGetCurrentClocksThrottleReasons") &&
           find(library, &nvml.compute_processes, "nvmlDeviceGetComputeRunningProcesses_v3",
                "nvmlDeviceGetComputeRunningProcesses") &&
           find(library, &nvml.graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v3",
                "nvmlDeviceGetGraphicsRunningProcesses") &&
           nvml.init() == NVML_SUCCESS;
}

static bool is_available(void) {
    static bool tried, loaded;
    if (!tried)
        loaded = load();
    tried = true;
    return loaded;
}

unsigned gpu_count(void) {
    unsigned count = 0;
    return is_available() && nvml.count(&count) == NVML_SUCCESS ? count : 0;
}

/* NULL if NVML does not know it. CUDA does not say whether a UUID is a MIG instance's. */
static void *find_card(const char *uuid) {
    void *card;
    if (!g_str_has_prefix(uuid, "GPU-") && !g_str_has_prefix(uuid, "MIG-"))
        return NULL;
    g_autofree char *instance = text_format("MIG%s", uuid + 3);
    return is_available() && (nvml.by_uuid(uuid, &card) == NVML_SUCCESS ||
                              nvml.by_uuid(instance, &card) == NVML_SUCCESS)
               ? card
               : NULL;
}

static void *card_at(unsigned long index) {
    void *card;
    return index < gpu_count() && nvml.by_index((unsigned)index, &card) == NVML_SUCCESS ? card
                                                                                        : NULL;
}

static json_t *card_text(int (*query)(void *, char *, unsigned), void *card) {
    char text[TEXT_BYTES] = "";
    return json_from_text(card && query(card, text, sizeof text) == NVML_SUCCESS ? text : NULL);
}

json_t *gpu_visible(const char *list) {
    g_autofree char *worker = prefix_path(PREFIX_WORKER);
    g_autofree char *output = NULL;
    json_t *command = json_array(), *uuids = json_array();
    program_add_word(command, "%s", worker);
    program_add_word(command, WORKER_CARDS);
    if (list)
        program_add_word(command, "%s", list);
    if (gpu_count() > 0)
        program_run(command, &output, &(struct error){0});
    for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
        if (find_card(line))
            json_array_append_new(uuids, card_text(nvml.uuid, find_card(line)));
    json_decref(command);
    return uuids;
}

static void *first_visible(const char *list) {
    json_t *uuids = gpu_visible(list);
    const char *first = json_string_value(json_array_get(uuids, 0));
    void *card = first ? find_card(first) : NULL;
    json_decref(uuids);
    return card;
}

json_t *gpu_uuid_of(const char *name) {
    char *end;
    unsigned long index = strtoul(name, &end, 10);
    void *card = *end ? find_card(name) : card_at(index);
    if (!card && *end)
        card = first_visible(name);
    return card ? card_text(nvml.uuid, card) : NULL;
}

/* Asked once, since starting CUDA can take seconds. A machine's only card needs no CUDA to name it.
 */
static void *own_card(void) {
    static void *card;
    static bool asked;
    if (!asked)
        card = first_visible(NULL);
    asked = true;
    return !card && gpu_count() == 1 && !getenv("CUDA_VISIBLE_DEVICES") ? card_at(0) : card;
}

void gpu_describe(json_t *machine) {
    char driver[TEXT_BYTES] = "";
    int cuda = 0;
    void *card = own_card();
    if (is_available()) {
        nvml.driver_version(driver, sizeof driver);
        nvml.cuda_version(&cuda);
    }
    json_object_set_new(machine, "gpu", card_text(nvml.name, card));
    json_object_set_new(machine, "gpu_uuid", card_text(nvml.uuid, card));
    json_object_set_new(machine, "gpu_count", json_integer(gpu_count()));
    json_object_set_new(machine, "driver", json_from_text(*driver ? driver : NULL));
    json_object_set_new(machine, "cuda",
                        cuda ? json_sprintf("%d.%d", cuda / 1000, cuda % 1000 / 10) : json_null());
}

static json_t *read_clock(void *card, int clock) {
    unsigned mhz;
    return nvml.clock(card, clock, &mhz) == NVML_SUCCESS ? json_integer(mhz) : json_null();
}

static json_t *read_throttles(void *card) {
    unsigned long long bits;
    if (nvml.throttle_reasons(card, &bits) != NVML_SUCCESS)
        return json_null();
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(throttles); i++)
        if (bits >> i & 1)
            json_array_append_new(names, json_string(throttles[i].name));
    return names;
}

/* Counted, and not matched by id, because a container sees other ids than NVML does. */
static json_t *count_processes(int (*query)(void *, unsigned *, void *), void *card, unsigned own) {
    unsigned count = 0;
    int status = query(card, &count, NULL);
    if (status != NVML_SUCCESS && status != NVML_INSUFFICIENT_SIZE)
        return json_null();
    return json_integer(count > own ? count - own : 0);
}

/* A MIG instance has processes of its own, and the clocks of its card. */
json_t *gpu_read_state(const char *uuid, unsigned own) {
    void *part = find_card(uuid), *card;
    if (!part)
        return NULL;
    if (nvml.parent(part, &card) != NVML_SUCCESS)
        card = part;
    return json_pack("{so so so so so}", "sm_mhz", read_clock(card, NVML_CLOCK_SM), "memory_mhz",
                     read_clock(card, NVML_CLOCK_MEMORY), "throttle_reasons", read_throttles(card),
                     "other_processes", count_processes(nvml.compute_processes, part, own),
                     "graphics_processes", count_processes(nvml.graphics_processes, part, 0));
}

char *gpu_disturbance(const json_t *before, const json_t *after) {
    char *reason = NULL;
    for (size_t i = 0; i < COUNT_OF(throttles); i++) {
        json_t *name = json_string(throttles[i].name);
        if (throttles[i].disturbs &&
            (json_contains(json_object_get(before, "throttle_reasons"), name) ||
             json_contains(json_object_get(after, "throttle_reasons"), name)))
            text_join(&reason, "; ", "throttled (%s)", throttles[i].name);
        json_decref(name);
    }
    double others =
        fmax(json_get_number(before, "other_processes"), json_get_number(after, "other_processes"));
    if (others > 0)
        text_join(&reason, "; ", "%.0f other process%s on the card", others,
                  others > 1 ? "es" : "");
    double first = json_get_number(before, "sm_mhz"), last = json_get_number(after, "sm_mhz");
    if (fabs(first - last) > MOST_CLOCK_CHANGE * fmax(first, last))
        text_join(&reason, "; ", "the SM clock went from %.0f to %.0f MHz", first, last);
    return reason;
}
