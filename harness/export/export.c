#include "export/export.h"

#include "base/checksum.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

const struct export_format export_formats[] = {
    {"csv", export_csv, false},
    {"markdown", export_markdown, false},
    {"gbench", export_gbench, true},
    {"bmf", export_bmf, true},
};
const size_t export_format_count = COUNT_OF(export_formats);

json_t *export_name_cells(const json_t *result) {
    json_t *by_label = json_object(), *named = json_object(), *cells, *cell;
    const char *label;
    size_t i;
    json_array_foreach (result_cells(result), i, cell) {
        char *own = cell_label(cell, result_datasets(result));
        json_array_append(json_ensure_array(by_label, own), cell);
        free(own);
    }
    json_object_foreach (by_label, label, cells) {
        json_array_foreach (cells, i, cell) {
            char *key = cell_key(cell), *name = text_copy(label);
            if (json_array_size(cells) > 1)
                text_join(&name, " #", "%.8s", checksum_of_bytes(key, strlen(key)).hex);
            if (cell_is(cell, STATUS_OK) && cell_summary(cell, "train_s").count > 0)
                json_object_set(named, name, cell);
            free(key);
            free(name);
        }
    }
    json_decref(by_label);
    return named;
}
