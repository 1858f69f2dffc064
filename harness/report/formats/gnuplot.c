#include "report/formats/gnuplot.h"

#include <glib.h>
#include <string.h>

enum { ENDING_BYTES = 16 };

/* No shell is involved. gnuplot inherits the lock on a report's folder, in case it outlives
 * mlpbench. */
bool gnuplot_draw(const char *folder, const char *script, const char *name, struct error *error) {
    char *arguments[] = {"gnuplot", "--default-settings", "-c", (char *)script, (char *)name, NULL};
    /* Under cron's bare "C", gnuplot 6 warns about encodings. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", true);
    g_autoptr(GError) fault = NULL;
    int status;
    if (!g_spawn_sync(folder, arguments, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL,
                      &status, &fault))
        return error_set(error,
                         "cannot run gnuplot, so there are no pictures; install gnuplot-nox, or "
                         "draw them on a machine that has it (%s)",
                         fault->message);
    return status == 0 ||
           error_set(error, "gnuplot failed on %s; it must be version 5.4 or later", name);
}

const char *gnuplot_ending(const char *suffix) {
    return strcmp(suffix, "svg") == 0   ? "</svg>"
           : strcmp(suffix, "png") == 0 ? "IEND"
           : strcmp(suffix, "pdf") == 0 ? "%%EOF"
                                        : NULL;
}

bool gnuplot_check_whole(const char *bytes, size_t size, const char *suffix, const char *path,
                         struct error *error) {
    const char *ending = gnuplot_ending(suffix) ? gnuplot_ending(suffix) : "\n";
    size_t tail = MIN(size, ENDING_BYTES);
    return memmem(bytes + size - tail, tail, ending, strlen(ending)) ||
           error_set(error,
                     "cannot write all of %s: the disk is full, or files are limited in size",
                     path);
}
