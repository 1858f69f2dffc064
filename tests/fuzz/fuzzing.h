/* What the libFuzzer targets share. Each runs in a folder of its own. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Between the files of one input. seeds.py has it too. */
#define NEXT_FILE "\n=NEXT=\n"

/* Shares an input out among the files. Those that it does not reach are empty. */
static inline void write_files(const uint8_t *data, size_t size, const char *const *paths,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint8_t *mark =
            i + 1 < count ? memmem(data, size, NEXT_FILE, strlen(NEXT_FILE)) : NULL;
        size_t own = mark ? (size_t)(mark - data) : size,
               used = mark ? own + strlen(NEXT_FILE) : own;
        FILE *file = memory_checked(fopen(paths[i], "wb"));
        if (fwrite(data, 1, own, file) != own || fclose(file) != 0)
            abort();
        data += used;
        size -= used;
    }
}
