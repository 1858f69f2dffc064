/* Stands in for libcuda.so.1: a device on which queued work takes time until someone waits for it.
 */
#include <unistd.h>

void mock_queue_work(unsigned microseconds);
int cuCtxSynchronize(void);
int cuCtxGetDevice(int *device);
int cuDeviceGetUuid(unsigned char uuid[16], int device);

static unsigned queued_microseconds;

void mock_queue_work(unsigned microseconds) {
    queued_microseconds += microseconds;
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

int cuDeviceGetUuid(unsigned char uuid[16], int device) {
    for (int i = 0; i < 16; i++)
        uuid[i] = (unsigned char)(device + i);
    return 0;
}
