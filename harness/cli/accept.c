#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "regression/baseline.h"
#include "regression/keeping.h"
#include "regression/nights.h"
#include "results/cell.h"
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

/* Sets *name, to be released with free(). */
static json_t *read_last_night(const char *folder, char **name, struct error *error) {
    json_t *night, *result = NULL;
    char *machine = result_this_machine_name();
    const char *last = NULL;
    struct nights nights;
    size_t i;
    bool ok = nights_read(&nights, folder, error);
    json_array_foreach (nights.damaged, i, night)
        fprintf(stderr, "Left out: %s\n", json_string_value(night));
    json_array_foreach (nights.read, i, night)
        if (strcmp(json_get_text(night, "machine", ""), machine) == 0)
            last = json_get_text(night, "file", "");
    if (ok && (last || error_set(error, "%s has no night from %s; run `mlpbench nightly` first",
                                 folder, machine))) {
        char *path = text_format("%s/%s", folder, last);
        *name = text_copy(last);
        result = result_read(path, error);
        free(path);
    }
    nights_free(&nights);
    free(machine);
    return result;
}

static bool has_variant(const json_t *result, const char *variant) {
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        if (strcmp(cell_variant(cell), variant) == 0)
            return true;
    return false;
}

static bool has_its_plugins(const struct archive *archive, const json_t *baseline,
                            const char *night, struct error *error) {
    json_t *seen = json_object(), *cell;
    bool ok = json_array_size(result_cells(baseline)) > 0 ||
              error_set(error, "%s has no cell with a time, so there is nothing to accept", night);
    for (size_t i = 0; ok && (cell = json_array_get(result_cells(baseline), i)); i++) {
        const json_t *build = json_object_get(baseline_origin(cell), "plugin");
        size_t known = json_object_size(seen);
        if (json_number_key(seen, json_get_text(build, "checksum", "")) == known)
            ok = keeping_has(archive, build, error) ||
                 error_set(error,
                           "a plugin is not in the history (%s); run `mlpbench nightly` first",
                           error->text);
    }
    json_decref(seen);
    return ok;
}

static bool accept_night(const struct archive *archive, const struct arguments *arguments,
                         struct error *error) {
    char *name = NULL;
    json_t *result = read_last_night(archive->folder, &name, error), *variants = json_array();
    json_t *old = NULL, *baseline = NULL;
    /* Without variants the old baseline is not needed, and so may be damaged. */
    bool ok = result && (arguments->word_count == 1 || archive_read_baseline(archive, &old, error));
    for (size_t i = 1; ok && i < arguments->word_count; i++) {
        const char *variant = arguments->words[i];
        json_array_append_new(variants, json_from_text(variant));
        ok = has_variant(result, variant) || has_variant(old, variant) ||
             error_set(error, "neither %s nor the baseline has a variant '%.60s'", name, variant);
    }
    if (ok) {
        baseline = baseline_accept(old, result, name, variants);
        ok = has_its_plugins(archive, baseline, name, error) &&
             archive_write_baseline(archive, baseline, error);
    }
    size_t count = json_array_size(result_cells(baseline));
    if (ok)
        printf("Accepted %s, commit %s. The baseline has %zu cell%s.\n", name,
               result_commit(result), count, text_plural(count));
    json_decref(baseline);
    json_decref(old);
    json_decref(variants);
    json_decref(result);
    free(name);
    return ok;
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count == 0)
        return command_misused(arguments, "name the history's folder");
    const char *folder = arguments->words[0];
    struct error error;
    struct archive archive = {0};
    bool ok = (file_is_folder(folder) || error_set(&error, "%s is not a folder", folder)) &&
              archive_open(&archive, folder, &error) && accept_night(&archive, arguments, &error);
    archive_close(&archive);
    return ok ? EXIT_WELL : command_fail(&error);
}

const struct command command_accept = {
    .name = "accept",
    .usage = "FOLDER [VARIANT]...",
    .summary = "Make this machine's last night the baseline of a history",
    .details = "With VARIANTs, only their cells change. Cells that the night lacks, or could not\n"
               "time, leave the baseline.",
    .flags = (const struct flag[]){{0}},
    .run = run,
};
