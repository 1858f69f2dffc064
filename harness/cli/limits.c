#include "limits/limits.h"
#include "base/array.h"
#include "cli/command.h"
#include "report/table.h"
#include "results/fingerprint.h"

#include <math.h>

static void print(const struct limits *limits, const json_t *all) {
    AUTO(table_free) struct table table = table_create(NULL);
    table_add_columns(&table, "Limit|>CPU|>GPU|Unit");
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const struct limit_row *row = &limit_rows[limit];
        if (isnan(limits[DEVICE_CPU].of[limit]) && isnan(limits[DEVICE_GPU].of[limit]))
            continue;
        table_add_row(&table, false);
        table_add_text(&table, "%s", row->label);
        for (enum device_kind device = 0; device < DEVICE_KINDS; device++)
            if (limit == LIMIT_CORES && !isnan(limits[device].of[limit]))
                table_add_fixed(&table, limits[device].of[limit], 0, "");
            else
                table_add_any_figure(&table, limits[device].of[limit] / row->unit);
        table_add_text(&table, "%s", row->unit_name);
    }
    table_drop_empty_columns(&table);
    table_add_note(&table, "Measured on %s. The CPU's rates are of one core.",
                   fingerprint_own_name());
    if (json_object_get(all, "no_gpu"))
        table_add_note(&table, "No GPU was measured: %s.", json_get_text(all, "no_gpu", ""));
    table_print(&table, stdout);
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count > 0)
        return command_misused(arguments, "it takes no arguments but --json");
    struct limits limits[DEVICE_KINDS];
    struct error error;
    if (!limits_get(&limits[DEVICE_CPU], DEVICE_CPU, true, &error))
        return command_fail(&error);
    json_auto_t *all = json_pack("{so sn}", "cpu", limits_describe(&limits[DEVICE_CPU]), "gpu");
    if (limits_get(&limits[DEVICE_GPU], DEVICE_GPU, true, &error))
        json_object_set_new(all, "gpu", limits_describe(&limits[DEVICE_GPU]));
    else
        json_object_set_new(all, "no_gpu", json_from_text(error.text));
    if (command_flag(arguments, "--json"))
        json_print(all, stdout);
    else
        print(limits, all);
    return EXIT_WELL;
}

const struct command command_limits = {
    .name = "limits",
    .usage = "[--json]",
    .summary = "Measure the most that this machine's CPU and GPU can do",
    .details =
        "Every cell's floor comes from these. Sweeps take them from a cache, which keeps the\n"
        "best that was seen of each until the machine or the build changes.",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .run = run,
};
