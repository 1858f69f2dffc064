/* Prints the compute capability of each card that CUDA can use, as in 86, and nothing without one.
 * It asks the driver, since a container may have that and no nvidia-smi. */
#include <dlfcn.h>
#include <stdio.h>

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start)(unsigned flags), (*get_card)(int *card, int ordinal);
    int (*ask)(int *value, int attribute, int card), (*get_count)(int *count);
    int count = 0, card, major, minor;
    if (!driver || !(*(void **)&start = dlsym(driver, "cuInit")) ||
        !(*(void **)&get_count = dlsym(driver, "cuDeviceGetCount")) ||
        !(*(void **)&get_card = dlsym(driver, "cuDeviceGet")) ||
        !(*(void **)&ask = dlsym(driver, "cuDeviceGetAttribute")) || start(0) || get_count(&count))
        return 0;
    for (int i = 0; i < count; i++)
        if (!get_card(&card, i) && !ask(&major, CAPABILITY_MAJOR, card) &&
            !ask(&minor, CAPABILITY_MINOR, card))
            printf("%d%d\n", major, minor);
    return 0;
}
