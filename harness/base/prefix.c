#include "base/prefix.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

char *prefix_path(const char *relative) {
    char prefix[PATH_MAX] = "";
    if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) < 0)
        return text_copy(relative);
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(prefix, '/');
        if (slash)
            *slash = '\0';
    }
    return text_format("%s/%s", prefix, relative);
}
