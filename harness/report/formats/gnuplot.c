#include "report/formats/gnuplot.h"

#include "base/prefix.h"
#include "base/text.h"

/* No shell is involved, and nothing of the user's is in the arguments: gnuplot meets their text
 * only as data. It inherits the lock on the report's folder, in case it outlives mlpbench. */
bool gnuplot_draw(const char *folder, const struct exhibit_row *row, struct error *error) {
    g_autofree char *plots = prefix_path(PREFIX_PLOTS);
    g_autofree char *script =
        text_format("%s/%s.gp", plots, row->exhibit->fill ? "table" : row->name);
    char *arguments[] = {"gnuplot", "--default-settings", "-c", script, (char *)row->name, NULL};
    /* Under cron's bare "C", gnuplot 6 warns about encodings. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", true);
    g_autoptr(GError) fault = NULL;
    int status;
    if (!g_spawn_sync(folder, arguments, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL,
                      &status, &fault))
        return error_set(error,
                         "cannot run gnuplot, so the report has no pictures; install "
                         "gnuplot-nox, or run `mlpbench report` on a machine that has it (%s)",
                         fault->message);
    return status == 0 ||
           error_set(error, "gnuplot failed on %s; it must be version 5.4 or later", row->name);
}
