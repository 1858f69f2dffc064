/* Nameless memory that a child process can map through an inherited descriptor. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct shared_memory {
    int descriptor;
    void *bytes; /* NULL when there is nothing to release */
    size_t size;
};

/* Zeroed and writable. Release with shared_memory_free(). */
bool shared_memory_create(struct shared_memory *memory, size_t size, struct error *error);

/* Makes it at least `size` bytes long. It may move. */
bool shared_memory_grow(struct shared_memory *memory, size_t size, struct error *error);

/* Stops anyone else from ever mapping it writable. */
bool shared_memory_seal(struct shared_memory *memory, struct error *error);

/* In the child: maps all of an inherited descriptor, in place of any earlier mapping. */
bool shared_memory_attach(struct shared_memory *memory, int descriptor, bool writable);

void shared_memory_free(struct shared_memory *memory);
