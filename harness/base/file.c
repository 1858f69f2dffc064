#include "base/file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <ftw.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *file_resolve(const char *folder, const char *path) {
    const char *home = getenv("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        return text_format("%s%s", home, path + 1);
    if (path[0] == '/')
        return text_copy(path);
    return text_format("%s/%s", folder, strncmp(path, "./", 2) == 0 ? path + 2 : path);
}

bool file_make_folders(const char *path, struct error *error) {
    bool ok = *path || error_set(error, "the folder's name is empty");
    char *walked = text_format("%s/", path);
    for (char *slash = walked; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int cause = mkdir(walked, 0777) == 0 ? 0 : errno;
        if (cause && !file_is_folder(walked))
            ok = error_set(error, "cannot make the folder %s: %s", walked, strerror(cause));
        *slash = '/';
    }
    free(walked);
    return ok;
}

FILE *file_create(const char *path, struct error *error) {
    FILE *file = fopen(path, "we");
    if (!file)
        error_format(error, "cannot write %s: %s", path, strerror(errno));
    return file;
}

bool file_close_written(FILE *file, const char *path, struct error *error) {
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool file_replace(FILE *file, const char *draft, const char *path, struct error *error) {
    bool ok = file && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    if (file && fclose(file) == 0 && ok && rename(draft, path) == 0)
        return true;
    error_format(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

bool file_copy(const char *from, const char *to, struct error *error) {
    FILE *source = fopen(from, "rbe");
    if (!source)
        return error_set(error, "%s: %s", from, strerror(errno));
    char *draft = text_format("%s.tmp", to), block[1 << 16];
    FILE *copy = file_create(draft, error);
    for (size_t size; copy && (size = fread(block, 1, sizeof block, source)) > 0;)
        fwrite(block, 1, size, copy);
    bool ok = !ferror(source) || error_set(error, "%s: %s", from, strerror(errno));
    if (ok) {
        ok = file_replace(copy, draft, to, error);
    } else if (copy) {
        fclose(copy);
        unlink(draft);
    }
    fclose(source);
    free(draft);
    return ok;
}

/* Reads to the end, since a pipe has no size, and adds a terminator. */
static char *read_bytes(FILE *file, size_t most_bytes, size_t *size, struct error *error) {
    struct stat status;
    bool too_large = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > most_bytes;
    char *bytes = NULL;
    *size = 0;
    for (size_t room = 1 << 16; !too_large; room *= 2) {
        bytes = memory_resize(bytes, room + 1, 1);
        *size += fread(bytes + *size, 1, room - *size, file);
        bytes[*size] = '\0';
        too_large = *size > most_bytes;
        if (*size < room)
            break;
    }
    if (!too_large && !ferror(file))
        return bytes;
    if (too_large)
        error_format(error, "it is larger than the limit of %zu MiB", most_bytes >> 20);
    else
        error_format(error, "%s", strerror(errno));
    free(bytes);
    return NULL;
}

/* Replaces *bytes. Windows PowerShell and Notepad's "Unicode" write UTF-16. */
static bool convert_utf16(char **bytes, size_t *size, struct error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_set(error, "it is UTF-16; save it as UTF-8");
    size_t room = *size * 2;
    char *converted = memory_zeroed(room + 1, 1), *from = *bytes, *to = converted;
    bool ok = iconv(converter, &from, size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    free(*bytes);
    *bytes = converted;
    *size = (size_t)(to - converted);
    return ok || error_set(error, "it is damaged UTF-16; save it as UTF-8");
}

static void clean_line_ends(char *text) {
    const char *from = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    for (; *from; from++) {
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n')
            *text++ = '\n';
    }
    *text = '\0';
}

char *file_read_text(const char *path, size_t most_bytes, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_format(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    size_t size;
    char *text = read_bytes(file, most_bytes, &size, error);
    fclose(file);
    bool ok = text != NULL;
    if (ok && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0))
        ok = convert_utf16(&text, &size, error);
    if (ok && strlen(text) != size)
        ok = error_set(error, "it has NUL bytes, so it is not text; save it as UTF-8");
    if (!ok) {
        error_format(error, "%s: %s", path, error->text);
        free(text);
        return NULL;
    }
    clean_line_ends(text);
    return text;
}
