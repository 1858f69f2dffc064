/* Stands in for libcuda.so.1: a device on which queued work takes time until someone waits for it.
 * It has the cards of nvml.c, of which MOCK_FASTEST is the one that CUDA's usual order puts first.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cards.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { ERROR_OUT_OF_MEMORY = 2, ERROR_NO_DEVICE = 100 };
enum { THREADS = 39, CAPABILITY_MAJOR = 75, SHARED_BYTES = 81, REGISTERS = 82, BLOCKS = 106 };

static unsigned queued_microseconds;

void mock_queue_work(unsigned microseconds) {
    queued_microseconds += microseconds;
}

static int card_named(const char *name) {
    const char *order = getenv("CUDA_DEVICE_ORDER");
    unsigned first = order && strcmp(order, "PCI_BUS_ID") == 0 ? 0 : setting("MOCK_FASTEST", 0);
    for (unsigned i = 0; *name && i < MOCK_DEVICES; i++)
        if (exists(i) && (strncmp(name, cards[i], strlen(name)) == 0 ||
                          (i < MOCK_FIRST_INSTANCE && *name == '0' + (int)(i ^ first))))
            return (int)i;
    return -1;
}

/* Sets their places in `cards`, and returns how many there are. Only one can be a MIG instance. */
static int find_visible(int places[MOCK_DEVICES]) {
    char list[256], *rest = list;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    snprintf(list, sizeof list, "%s", visible ? visible : "0,1");
    int count = 0;
    for (char *name; count < MOCK_DEVICES && (name = strsep(&rest, ","));) {
        int card = card_named(name);
        if (card < 0)
            break;
        places[count++] = card == 0 && exists(MOCK_FIRST_INSTANCE) ? MOCK_FIRST_INSTANCE : card;
        if (places[count - 1] >= MOCK_FIRST_INSTANCE)
            break;
    }
    return count;
}

int cuDeviceGetCount(int *count) {
    *count = find_visible((int[MOCK_DEVICES]){0});
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    static const int of_h100[] = {
        [THREADS] = 2048, [SHARED_BYTES] = 233472, [REGISTERS] = 65536, [BLOCKS] = 32};
    *value = attribute == CAPABILITY_MAJOR ? (int)setting("MOCK_CAPABILITY", 9)
             : attribute <= BLOCKS         ? of_h100[attribute]
                                           : 0;
    return !*value || device;
}

int cuInit(unsigned flags) {
    return flags || getenv("MOCK_NO_CARD") || !find_visible((int[MOCK_DEVICES]){0})
               ? ERROR_NO_DEVICE
               : 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Mock card %d", device);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &queued_microseconds;
    return device || getenv("MOCK_CARD_IS_FULL") ? ERROR_OUT_OF_MEMORY : 0;
}

int cuCtxSetCurrent(void *context) {
    return context != &queued_microseconds;
}

int cuCtxSynchronize(void) {
    usleep(queued_microseconds);
    queued_microseconds = 0;
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = 0;
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char uuid[16], int device) {
    int places[MOCK_DEVICES] = {0};
    if (device >= find_visible(places))
        return ERROR_NO_DEVICE;
    for (int i = 0; i < 16; i++)
        uuid[i] = (unsigned char)(16 * places[device] + i);
    return 0;
}
