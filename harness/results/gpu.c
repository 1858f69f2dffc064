#include "results/gpu.h"

#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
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
    int (*name)(void *card, char *text, unsigned size);
    int (*uuid)(void *card, char *text, unsigned size);
    int (*clock)(void *card, int clock, unsigned *mhz);
    int (*throttle_reasons)(void *card, unsigned long long *bits);
    int (*compute_processes)(void *card, unsigned *count, void *processes);
    int (*graphics_processes)(void *card, unsigned *count, void *processes);
} nvml;

/* Finds a function by its present name, or else by its older one. */
static bool bind(void *library, void *function, const char *name, const char *older) {
    void *address = dlsym(library, name);
    if (!address && older)
        address = dlsym(library, older);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    return library && bind(library, &nvml.init, "nvmlInit_v2", NULL) &&
           bind(library, &nvml.driver_version, "nvmlSystemGetDriverVersion", NULL) &&
           bind(library, &nvml.cuda_version, "nvmlSystemGetCudaDriverVersion", NULL) &&
           bind(library, &nvml.count, "nvmlDeviceGetCount_v2", NULL) &&
           bind(library, &nvml.by_index, "nvmlDeviceGetHandleByIndex_v2", NULL) &&
           bind(library, &nvml.by_uuid, "nvmlDeviceGetHandleByUUID", NULL) &&
           bind(library, &nvml.name, "nvmlDeviceGetName", NULL) &&
           bind(library, &nvml.uuid, "nvmlDeviceGetUUID", NULL) &&
           bind(library, &nvml.clock, "nvmlDeviceGetClockInfo", NULL) &&
           bind(library, &nvml.throttle_reasons, "nvmlDeviceGetCurrentClocksEventReasons",
                "nvmlDeviceGetCurrentClocksThrottleReasons") &&
           bind(library, &nvml.compute_processes, "nvmlDeviceGetComputeRunningProcesses_v3",
                "nvmlDeviceGetComputeRunningProcesses") &&
           bind(library, &nvml.graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v3",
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

static bool find_card(const char *name, void **card) {
    char *end;
    unsigned long index = strtoul(name, &end, 10);
    return *name &&
           (*end ? nvml.by_uuid(name, card) == NVML_SUCCESS
                 : index < gpu_count() && nvml.by_index((unsigned)index, card) == NVML_SUCCESS);
}

static bool find_first_visible(void **card) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char *first =
        visible ? text_format("%.*s", (int)strcspn(visible, ","), visible) : text_copy("0");
    bool found = find_card(first, card);
    free(first);
    return found;
}

static json_t *card_text(int (*query)(void *, char *, unsigned), void *card) {
    char text[TEXT_BYTES] = "";
    return json_from_text(card && query(card, text, sizeof text) == NVML_SUCCESS ? text : NULL);
}

json_t *gpu_uuid_of(const char *name) {
    void *card;
    json_t *uuid = is_available() && find_card(name, &card) ? card_text(nvml.uuid, card) : NULL;
    return json_is_string(uuid) ? uuid : NULL;
}

void gpu_describe(json_t *machine) {
    char driver[TEXT_BYTES] = "";
    int cuda = 0;
    void *card = NULL;
    if (is_available()) {
        nvml.driver_version(driver, sizeof driver);
        nvml.cuda_version(&cuda);
        if (!find_first_visible(&card))
            card = NULL;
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

json_t *gpu_read_state(const char *uuid) {
    void *card;
    if (!*uuid || !is_available() || nvml.by_uuid(uuid, &card) != NVML_SUCCESS)
        return NULL;
    return json_pack("{so so so so so}", "sm_mhz", read_clock(card, NVML_CLOCK_SM), "memory_mhz",
                     read_clock(card, NVML_CLOCK_MEMORY), "throttle_reasons", read_throttles(card),
                     "other_processes", count_processes(nvml.compute_processes, card, 1),
                     "graphics_processes", count_processes(nvml.graphics_processes, card, 0));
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
