#include "report/exhibits.h"

#define EXHIBIT_ROW(name, section) {#name, section, &exhibit_##name},
const struct exhibit_row exhibits[] = {EACH_EXHIBIT(EXHIBIT_ROW)};
const size_t exhibit_count = COUNT_OF(exhibits);

struct table exhibits_table(const struct exhibit *exhibit, const struct report *report) {
    struct table table = table_create(exhibit->title);
    table_add_columns(&table, exhibit->columns);
    exhibit->fill(&table, report);
    table_drop_empty_columns(&table);
    if (exhibit->close)
        exhibit->close(&table, report);
    return table;
}

bool exhibits_claim(const struct report_entry *entry) {
    FOR_EACH (row, exhibits, exhibit_count)
        if (row->exhibit->claims && row->exhibit->claims(entry))
            return true;
    return false;
}

bool exhibits_show_change(const struct report_entry *entry, const char *name) {
    FOR_EACH (row, exhibits, exhibit_count)
        if (row->exhibit->shows_change && row->exhibit->shows_change(entry, name))
            return true;
    return false;
}
