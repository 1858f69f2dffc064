#include "worker/loaded_files.h"

#include "base/memory.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *(*other_list)(void);
static char *noted;

void loaded_files_ask_too(const char *(*list)(void)) {
    other_list = list;
}

static int write_library(struct dl_phdr_info *library, size_t size, void *stream) {
    (void)size;
    if (strchr(library->dlpi_name, '/'))
        fprintf(stream, "%s\n", library->dlpi_name);
    return 0;
}

void loaded_files_note(void) {
    size_t size;
    free(noted);
    FILE *stream = memory_checked(open_memstream(&noted, &size));
    dl_iterate_phdr(write_library, stream);
    const char *others = other_list ? other_list() : NULL;
    fputs(others ? others : "", stream);
    fclose(stream);
}

void loaded_files_copy(char *lines, size_t size) {
    const char *end = noted ? memrchr(noted, '\n', strnlen(noted, size - 1)) : NULL;
    snprintf(lines, size, "%.*s", end ? (int)(end - noted) : 0, end ? noted : "");
}
