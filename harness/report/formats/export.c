#include "report/formats/export.h"

#include "base/checksum.h"

#define EXPORT_ROW(name, only_ok) {#name, export_##name, only_ok},
const struct export_format export_formats[] = {EACH_EXPORT(EXPORT_ROW)};
const size_t export_format_count = COUNT_OF(export_formats);

const char **export_name_cells(const struct result *result) {
    const char **names = memory_zeroed(result->count, sizeof *names);
    g_autofree size_t *uses = memory_zeroed(result->count, sizeof *uses);
    g_autoptr(GHashTable) labels = intern_table();
    FOR_EACH (cell, result->cells, result->count)
        uses[intern_number(labels, cell->label)]++;
    FOR_EACH (cell, result->cells, result->count)
        if (cell->status == CELL_OK && cell_summary(cell, cell_time(cell)).count > 0)
            names[cell - result->cells] =
                uses[intern_number(labels, cell->label)] == 1
                    ? cell->label
                    : intern_format("%s #%.8s", cell->label,
                                    checksum_of_bytes(cell->key, strlen(cell->key)).hex);
    return names;
}
