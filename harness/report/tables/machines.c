/* Tables with a column for each machine. */
#include "report/notes.h"

#include <math.h>

/* Where a machine's description comes from. */
struct source {
    const struct result *result;
    const json_t *machine;
};

static const struct fact {
    const char *heading, *holder, *field;
} facts[] = {
    {"GPU", "machine", "gpu"},
    {"Driver", "machine", "driver"},
    {"CPU", "machine", "cpu"},
    {"Cores", "machine", "cores"},
    {"Memory", "machine", "memory_bytes"},
    {"System", "machine", "os"},
    {"Kernel", "machine", "kernel"},
    {"Compiler", "build", "compiler"},
    {"CUDA compiler", "build", "nvcc"},
    {"Commit", "build", "commit"},
    {"Started", NULL, "started"},
};

static void keep_newest(struct source *kept, const struct result *result, const json_t *machine) {
    if (!kept->result || strcmp(result->started, kept->result->started) >= 0)
        *kept = (struct source){result, machine};
}

static const char *text_of(const struct source *source, const struct fact *fact) {
    const json_t *holder = source->result->document;
    if (fact->holder)
        holder = strcmp(fact->holder, "build") ? source->machine : json_object_get(holder, "build");
    const json_t *value = json_object_get(holder, fact->field);
    double gibibytes = json_number_value(value) / 0x1p30;
    if (json_is_number(value) && strcmp(fact->heading, "Memory") == 0)
        return intern_format("%.*f GiB", table_decimals(gibibytes, 3), gibibytes);
    return json_is_number(value) || json_is_string(value) ? intern_take(json_to_text(value)) : "";
}

/* Each is described by its newest result. */
static void fill_machines(struct table *table, const struct report *report) {
    size_t count = g_hash_table_size(report->machines);
    g_autofree struct source *sources = memory_zeroed(count, sizeof *sources);
    for (const struct result *result = report->results; result; result = result->next) {
        FOR_EACH (cell, result->cells, result->count)
            keep_newest(&sources[intern_number(report->machines, cell->machine_name)], result,
                        cell->machine);
        keep_newest(&sources[intern_number(report->machines, result->machine_name)], result,
                    result->machine);
    }
    table->title = count > 1 ? "The machines" : "The machine";
    for (size_t i = 0; i < count; i++)
        table_add_columns(table, count > 1 ? intern_format("Machine %zu", i + 1) : "Machine");
    FOR_EACH (fact, facts, COUNT_OF(facts)) {
        bool known = false;
        FOR_EACH (source, sources, count)
            known |= *text_of(source, fact) != '\0';
        if (!known)
            continue;
        table_add_row(table, false);
        table_add_text(table, "%s", fact->heading);
        FOR_EACH (source, sources, count)
            table_add_text(table, "%s", text_of(source, fact));
    }
}

const struct exhibit exhibit_machine_table = {
    .columns = "Part", .fill = fill_machines, .close = notes_add_origins};

/* `times` has the cell's entry on each machine, or NULL. */
static void add_times(struct table *table, const struct report *report,
                      const struct report_entry *entry, const struct report_entry **times,
                      size_t count) {
    bool builds_differ = false;
    struct report_entry named = *entry;
    named.setting_label = report_workload_label(report, entry, AFFECTS_SETTING);
    report_add_row(table, &named, false);
    FOR_EACH (each, times, count) {
        table_add_digits(table, *each ? (*each)->time.median : NAN, 3, "");
        if (*each)
            notes_add_spread(table, *each);
        else
            table_add_text(table, "%s", "");
        builds_differ |= *each && (*each)->cell->build.checksum != entry->cell->build.checksum;
    }
    table_add_text(table, "%s", builds_differ ? "differ" : "");
}

static void fill_side_by_side(struct table *table, const struct report *report) {
    size_t count = g_hash_table_size(report->machines);
    g_autoptr(GHashTable) rows = intern_table();
    g_autofree const struct report_entry **times =
        memory_zeroed(report->count * count, sizeof(struct report_entry *));
    g_autofree size_t *machines = memory_zeroed(report->count, sizeof *machines);
    for (size_t i = 0; i < count; i++)
        table_add_columns(table, intern_format(">Machine %zu (s)|>Spread", i + 1));
    table_add_columns(table, "Builds");
    FOR_EACH (entry, report->entries, report->count) {
        size_t row = intern_number(rows, entry->cell->key);
        machines[row] += entry->cell->status == CELL_OK;
        times[row * count + entry->machine] = entry->cell->status == CELL_OK ? entry : NULL;
    }
    FOR_EACH (entry, report->entries, report->count) {
        size_t row = intern_number(rows, entry->cell->key);
        if (machines[row] > 1)
            add_times(table, report, entry, &times[row * count], count);
        machines[row] = 0;
    }
}

const struct exhibit exhibit_side_by_side_table = {
    .title = "Train time on each machine",
    .flags = EXHIBIT_IN_SWEEP | EXHIBIT_IN_LONG_SWEEP,
    .columns = REPORT_NAME_COLUMNS,
    .fill = fill_side_by_side,
    .close = notes_add_common,
};
