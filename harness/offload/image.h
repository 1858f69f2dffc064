/* A program's device code, as one run of bytes that can cross to a server. */
#pragma once

#include "offload/gomp.h"

/* Release with free(). */
char *image_pack(const struct gomp_image *image, size_t *size);

/* It points into `packed`, which must outlive it. Release with image_free(). */
struct gomp_image image_unpack(const char *packed, size_t size);
void image_free(struct gomp_image *image);
