#include "base/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map(struct shared_memory *memory, size_t size, bool writable, int flags) {
    /* Linux before 6.7 refuses MAP_SHARED on sealed memory. Unwritten private pages are shared. */
    void *bytes = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0),
                       (writable ? MAP_SHARED : MAP_PRIVATE) | flags, memory->descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    if (memory->bytes)
        munmap(memory->bytes, memory->size);
    memory->bytes = bytes;
    memory->size = size;
    return true;
}

bool shared_memory_create(struct shared_memory *memory, size_t size, struct error *error) {
    int descriptor = memfd_create("mlpbench", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    *memory = (struct shared_memory){.descriptor = descriptor};
    if (descriptor < 0)
        return error_set(error, "cannot create shared memory: %s", strerror(errno));
    /* A child that shortened it would turn the parent's next read into a SIGBUS. */
    fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK);
    if (shared_memory_grow(memory, size, error))
        return true;
    close(descriptor);
    return false;
}

bool shared_memory_grow(struct shared_memory *memory, size_t size, struct error *error) {
    if (size <= memory->size)
        return true;
    if (ftruncate(memory->descriptor, (off_t)size) != 0 || !map(memory, size, true, 0))
        return error_set(error, "cannot get %zu bytes of shared memory: %s%s", size,
                         strerror(errno),
                         errno == EFBIG ? " for the limit on a file's size (ulimit -f)" : "");
    return true;
}

bool shared_memory_seal(struct shared_memory *memory, struct error *error) {
    /* The kernel refuses the seal while a writable mapping exists. */
    munmap(memory->bytes, memory->size);
    memory->bytes = NULL;
    fcntl(memory->descriptor, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW);
    if (map(memory, memory->size, false, 0))
        return true;
    error_format(error, "cannot map shared memory: %s", strerror(errno));
    close(memory->descriptor);
    return false;
}

bool shared_memory_attach(struct shared_memory *memory, int descriptor, bool writable) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    size_t size = (size_t)status.st_size;
    if (memory->bytes && size == memory->size)
        return true;
    memory->descriptor = descriptor;
    /* Populated now, so that no page fault lands in a timed phase. */
    return map(memory, size, writable, MAP_POPULATE);
}

void shared_memory_free(struct shared_memory *memory) {
    if (memory->bytes) {
        munmap(memory->bytes, memory->size);
        close(memory->descriptor);
    }
    *memory = (struct shared_memory){0};
}
