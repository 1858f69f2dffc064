#include "base/checksum.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdio.h>
#include <string.h>

static struct checksum finish(struct sha256_ctx *state) {
    uint8_t digest[SHA256_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(state, digest);
#else
    sha256_digest(state, sizeof digest, digest);
#endif
    struct checksum checksum = {0};
    base16_encode_update(checksum.hex, sizeof digest, digest);
    return checksum;
}

struct checksum checksum_of_bytes(const void *bytes, size_t size) {
    struct sha256_ctx state;
    sha256_init(&state);
    sha256_update(&state, size, bytes);
    return finish(&state);
}

bool checksum_of_file(struct checksum *checksum, const char *path, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "%s: %s", path, strerror(errno));
    struct sha256_ctx state;
    sha256_init(&state);
    uint8_t block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        sha256_update(&state, size, block);
    bool ok = !ferror(file) || error_set(error, "%s: %s", path, strerror(errno));
    fclose(file);
    *checksum = finish(&state);
    return ok;
}
