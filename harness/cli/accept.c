#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "regression/acceptances.h"
#include "regression/baseline.h"
#include "regression/nights.h"
#include "regression/plugin_archive.h"
#include "results/fingerprint.h"

static bool is_named(const struct night *night, const char *wanted) {
    char *end;
    const char *name = file_name_of(night->file);
    unsigned long number = strtoul(wanted, &end, 10);
    return strcmp(name, file_name_of(wanted)) == 0 ||
           (!*end && g_str_has_prefix(name, intern_format("%06lu-", number)));
}

/* This machine's last night, or its `wanted` one. Sets *name to the night's. */
static struct result *read_night(const char *folder, const char *wanted, const char **name,
                                 struct error *error) {
    AUTO(nights_free) struct nights nights;
    bool ok = nights_read(&nights, folder, error);
    FOR_EACH (night, nights.damaged, nights.damaged_count)
        fprintf(stderr, "Left out: %s\n", night->damage);
    FOR_EACH (night, nights.items, nights.count)
        if (night->machine == fingerprint_own_name() && (!wanted || is_named(night, wanted)))
            *name = night->file;
    if (ok && !*name && wanted)
        ok = error_set(error, "%s has no night '%.80s' from %s", folder, wanted,
                       fingerprint_own_name());
    ok = ok && (*name || error_set(error, "%s has no night from %s; run `mlpbench nightly` first",
                                   folder, fingerprint_own_name()));
    return ok ? result_read(intern_join(folder, "/", *name), error) : NULL;
}

static bool has_variant(const struct result *result, const char *variant) {
    FOR_EACH (cell, result ? result->cells : NULL, result->count)
        if (strcmp(cell->params.variant, variant) == 0)
            return true;
    return false;
}

static bool has_its_plugins(const struct history *history, const struct result *baseline,
                            const char *night, struct error *error) {
    g_autoptr(GHashTable) seen = intern_table();
    FOR_EACH (cell, baseline->cells, baseline->count)
        if (g_hash_table_add(seen, (void *)cell->build.checksum) &&
            !plugin_archive_has(history, cell->build, error))
            return error_set(error,
                             "a plugin is not in the history (%s); run `mlpbench nightly` first",
                             error->text);
    return baseline->count > 0 ||
           error_set(error, "%s has no cell with a time, so there is nothing to accept", night);
}

/* With neither a baseline nor a build to make one of, `nightly` would refuse for ever. */
static bool start_afresh(const struct history *history, const struct result *night,
                         struct error *error) {
    json_auto_t *empty = baseline_create(night);
    if (!history_write_baseline(history, empty, error))
        return false;
    puts("The history has lost that night's plugins too. The baseline is now empty, and the next\n"
         "night fills it, so run that on a build that you trust.");
    return true;
}

static bool has_lost_baseline(const struct history *history) {
    struct error unused;
    AUTO(result_free) struct result *baseline = NULL;
    return !history_read_baseline(history, &baseline, &unused) || !baseline;
}

/* `variants` ends with NULL. Without any the old baseline is not needed, and so may be damaged. */
static bool accept_night(const struct history *history, const char *wanted,
                         const char *const *variants, struct error *error) {
    const char *name = NULL;
    AUTO(result_free) struct result *result = read_night(history->folder, wanted, &name, error);
    AUTO(result_free) struct result *old = NULL;
    if (!result || (*variants && !history_read_baseline(history, &old, error)))
        return false;
    for (const char *const *variant = variants; *variant; variant++)
        if (!has_variant(result, *variant) && !has_variant(old, *variant))
            return error_set(error, "neither %s nor the baseline has a variant '%.60s'", name,
                             *variant);
    AUTO(result_free) struct result *baseline = baseline_accept(old, result, name, variants);
    if (!has_its_plugins(history, baseline, name, error))
        return baseline->count > 0 && has_lost_baseline(history) &&
               start_afresh(history, result, error);
    if (!acceptances_record(history, name, variants, error) ||
        !history_write_baseline(history, baseline->document, error))
        return false;
    printf("Accepted %s, commit %s. The baseline has %zu cell%s.\n", name, result->commit,
           baseline->count, text_plural(baseline->count));
    return true;
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count == 0)
        return command_misused(arguments, "name the history's folder");
    const char *folder = arguments->words[0];
    struct error error;
    AUTO(history_close) struct history history = {0};
    bool ok =
        (g_file_test(folder, G_FILE_TEST_IS_DIR) ||
         error_set(&error, "%s is not a folder", folder)) &&
        history_open(&history, folder, &error) &&
        accept_night(&history, command_flag(arguments, "--night"), arguments->words + 1, &error);
    return ok ? EXIT_WELL : command_fail(&error);
}

const struct command command_accept = {
    .name = "accept",
    .usage = "FOLDER [VARIANT]... [--night NIGHT]",
    .summary = "Make this machine's last night the baseline of a history",
    .details = "With VARIANTs, only their cells change. Cells that the night lacks, or could not\n"
               "time, leave the baseline.",
    .flags =
        (const struct flag[]){{"--night", NULL, "NIGHT", "an earlier night, by its number or file"},
                              {0}},
    .run = run,
};
