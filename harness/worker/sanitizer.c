#include "worker/sanitizer.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIMES "@(lib[atl]san.so*|libclang_rt.[atl]san*.so)"

enum { MOST_ENTRIES = 256 };

/* What a shared library's dynamic section says. */
struct needs {
    char runtime[NAME_MAX], folders[PATH_MAX];
};

static bool read_at(int file, void *into, size_t size, size_t offset) {
    return pread(file, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section) {
    return index < header->e_shnum &&
           read_at(file, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

static void read_needs(int file, struct needs *needs) {
    ElfW(Ehdr) header;
    ElfW(Shdr) dynamic = {0}, strings;
    ElfW(Dyn) entry;
    bool ok = read_at(file, &header, sizeof header, 0) && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    for (size_t i = 0; ok && dynamic.sh_type != SHT_DYNAMIC; i++)
        ok = read_section(file, &header, i, &dynamic);
    ok = ok && read_section(file, &header, dynamic.sh_link, &strings);
    for (size_t i = 0; ok && i < MOST_ENTRIES; i++) {
        char text[PATH_MAX] = "";
        ok = read_at(file, &entry, sizeof entry, dynamic.sh_offset + i * sizeof entry) &&
             entry.d_tag != DT_NULL;
        bool is_path = ok && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH);
        if (!(is_path || (ok && entry.d_tag == DT_NEEDED)) ||
            pread(file, text, sizeof text - 1, (off_t)(strings.sh_offset + entry.d_un.d_val)) < 0)
            continue;
        if (is_path)
            memcpy(needs->folders, text, sizeof needs->folders);
        else if (fnmatch(RUNTIMES, text, FNM_EXTMATCH) == 0)
            memcpy(needs->runtime, text, sizeof needs->runtime - 1);
    }
}

/* Keeps the user's own value, after `first`. */
static void prepend(const char *variable, const char *first) {
    const char *old = getenv(variable);
    char *value;
    int length = asprintf(&value, "%s%s%s", first, old ? ":" : "", old ? old : "");
    setenv(variable, memory_checked(length < 0 ? NULL : value), true);
    free(value);
}

void sanitizer_preload(const char *plugin_path, char *const *arguments) {
    struct needs needs = {"", ""};
    int file = open(plugin_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    read_needs(file, &needs);
    close(file);
    const char *preloaded = getenv("LD_PRELOAD");
    if (!*needs.runtime || (preloaded && strstr(preloaded, needs.runtime)) ||
        dlopen(needs.runtime, RTLD_LAZY | RTLD_NOLOAD))
        return;
    char path[PATH_MAX + NAME_MAX];
    bool found = false;
    for (char *rest = needs.folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        snprintf(path, sizeof path, "%s/%s", folder, needs.runtime);
        found = access(path, R_OK) == 0;
    }
    prepend("LD_PRELOAD", found ? path : needs.runtime);
    prepend("ASAN_OPTIONS", "protect_shadow_gap=0"); /* CUDA maps memory there */
    execv(arguments[0], arguments);
}
