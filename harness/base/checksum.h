/* SHA-256, in the hexadecimal that sha256sum prints. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct checksum {
    char hex[65];
};

struct checksum checksum_of_bytes(const void *bytes, size_t size);
bool checksum_of_file(struct checksum *checksum, const char *path, struct error *error);
