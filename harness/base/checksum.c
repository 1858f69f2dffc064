#include "base/checksum.h"

#include "base/file.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdlib.h>

/* nettle uses the CPU's SHA instructions, and GLib does not. */
struct checksum checksum_of_bytes(const void *bytes, size_t size) {
    struct sha256_ctx state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    sha256_update(&state, size, bytes);
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&state, digest);
#else
    sha256_digest(&state, sizeof digest, digest);
#endif
    struct checksum checksum = {0};
    base16_encode_update(checksum.hex, sizeof digest, digest);
    return checksum;
}

bool checksum_of_file(struct checksum *checksum, const char *path, struct error *error) {
    size_t size;
    char *bytes = file_read(path, SIZE_MAX, &size, error);
    if (!bytes)
        return false;
    *checksum = checksum_of_bytes(bytes, size);
    free(bytes);
    return true;
}
