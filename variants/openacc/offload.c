#include "offload.h"

#include <dlfcn.h>
#include <omp.h>
#include <openacc.h>
#include <stdlib.h>
#include <strings.h>

#define DRIVER "libcuda.so.1"
#define OFFLOAD_PLUGIN "libgomp-plugin-nvptx.so.1"

/* libgomp says only that it has no device, so this looks for the cause. */
int variant_probe(const struct mlpbench_services *services) {
    const char *wanted = getenv("ACC_DEVICE_TYPE");
    if (!dlopen(DRIVER, RTLD_LAZY))
        return services->decline(NO_DRIVER_REASON);
    if (!dlopen(OFFLOAD_PLUGIN, RTLD_LAZY))
        return services->decline("a library that it needs is missing (" OFFLOAD_PLUGIN ")");
    if (wanted && *wanted && strcasecmp(wanted, "nvidia") != 0)
        return services->decline("ACC_DEVICE_TYPE is '%.40s', and it runs only on a GPU", wanted);
    if (acc_get_num_devices(acc_device_nvidia) < 1)
        return services->decline("no GPU: OpenACC finds none that it can use");
    return MLPBENCH_OK;
}

/* As it starts, libgomp asks the driver for the current context and for two variables of its own in
 * the GPU's code. It copes without them, but compute-sanitizer counts each refusal as an error. So
 * the next two functions see that all three exist. This one is never called. */
#pragma acc routine(omp_get_device_num) seq
#pragma acc routine(omp_get_wtime) seq
double offload_link_variables(void);
#pragma acc routine seq
double offload_link_variables(void) {
    return omp_get_device_num() + omp_get_wtime();
}

static int start_context(const struct mlpbench_services *services) {
    void *driver = dlopen(DRIVER, RTLD_LAZY), *context = NULL;
    int (*retain)(void **context, int device), (*make_current)(void *context);
    *(void **)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&make_current = dlsym(driver, "cuCtxSetCurrent");
    int error = retain(&context, 0);
    error = error ? error : make_current(context);
    return error ? services->fail("cannot start the GPU: CUDA error %d", error) : MLPBENCH_OK;
}

int offload_open(const struct mlpbench_services *services) {
    int is_offloaded = 0;
    TRY(start_context(services));
    acc_set_device_num(0, acc_device_nvidia);
#pragma acc parallel copyout(is_offloaded)
    is_offloaded = acc_on_device(acc_device_nvidia);
    if (!is_offloaded)
        return services->decline("its regions ran on the CPU, and not on the GPU");
    services->report_fact("device",
                          acc_get_property_string(0, acc_device_nvidia, acc_property_name));
    return MLPBENCH_OK;
}
