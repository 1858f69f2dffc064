#include "base/file.h"

#include "base/decoder.h"
#include "base/text.h"

#include <errno.h>
#include <ftw.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *file_place_in(const char *folder, const char *path) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strcmp(folder, path) == 0)
        return ".";
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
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
    if (!*path)
        return error_set(error, "the folder's name is empty");
    return g_mkdir_with_parents(path, 0777) == 0 ||
           error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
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
    size_t size;
    g_autofree char *bytes = file_read(from, SIZE_MAX, &size, error);
    g_autofree char *draft = text_format("%s.tmp", to);
    FILE *copy = bytes ? file_create(draft, error) : NULL;
    if (copy)
        fwrite(bytes, 1, size, copy);
    return bytes && file_replace(copy, draft, to, error);
}

/* Not g_file_get_contents(), which would read /dev/zero until the memory ran out. */
char *file_read(const char *path, size_t most_bytes, size_t *size, struct error *error) {
    FILE *file = fopen(path, "rbe");
    struct stat status;
    bool too_large = stat(path, &status) == 0 && (size_t)status.st_size > most_bytes;
    GString *bytes = g_string_new("");
    for (char block[1 << 16]; file && !too_large && !feof(file) && !ferror(file);) {
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
        too_large = bytes->len > most_bytes;
    }
    bool ok = !too_large || error_set(error, "%s: it is larger than the limit of %zu MiB", path,
                                      most_bytes >> 20);
    ok = ok && ((file && !ferror(file)) || error_set(error, "%s: %s", path, strerror(errno)));
    if (file)
        fclose(file);
    *size = bytes->len;
    return g_string_free(bytes, !ok);
}

char *file_read_text(const char *path, size_t most_bytes, struct error *error) {
    size_t size;
    g_autofree char *bytes = file_read(path, most_bytes, &size, error);
    if (!bytes)
        return NULL;
    struct decoder decoder = {0};
    char *text = decoder_next(&decoder, bytes, size, true, error), *to = text;
    decoder_free(&decoder);
    if (!text) {
        error_format(error, "%s: %s", path, error->text);
        return NULL;
    }
    for (const char *from = text; *from; from++)
        if (*from != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
    return text;
}
