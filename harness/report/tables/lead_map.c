/* One variant's lead over the fastest peer, by hidden size and batch size. */
#include "report/contests.h"
#include "report/notes.h"
#include "report/traits.h"

#include <math.h>

static const char *map_of(const struct contest *contest) {
    struct cell_params params = *contest->entry->params;
    params.hidden = params.batch = 1;
    return cell_group_with(contest->entry->cell, &params, AFFECTS_IDENTITY);
}

/* With one hidden size, the peers' chart says the same. */
static const char *wide_map_of(const struct contests *all, const struct contest *contest) {
    const char *map = map_of(contest);
    FOR_EACH (other, all->items, all->count)
        if (other->entry->params->hidden != contest->entry->params->hidden &&
            other->entry->params->variant == contest->entry->params->variant &&
            map_of(other) == map)
            return map;
    return NULL;
}

static const char *workload_of(const struct report_entry *entry) {
    return traits_describe_workload(
        settings_with(traits_of_keys(entry->traits, AFFECTS_SETTING), "hidden", NULL));
}

static bool write_map(const struct report *report, FILE *file) {
    AUTO(contests_free) struct contests all = contests_find(report, TASK_TRAIN);
    g_autoptr(GPtrArray) map = contests_choose(&all, wide_map_of);
    if (map->len == 0)
        return false;
    const struct contest *first = map->pdata[0];
    notes_write_caption(first->entry, workload_of(first->entry), file);
    fputs("# hidden\tbatch\tlead\tlow, or 0\thigh, or 0\tfastest peer\n", file);
    size_t drawn = 0;
    for (size_t i = 0; i < map->len; i++) {
        const struct contest *contest = map->pdata[i];
        const struct report_entry *entry = contest->entry;
        const struct report_entry *rival = contest_fastest(contest, NULL, NULL);
        if (!isnormal(contest_lead(contest, rival)))
            continue;
        struct summary ratio = cell_ratio(rival->cell, entry->cell, MEASURE_TRAIN_S);
        bool has_interval = isnormal(ratio.low) && isnormal(ratio.high);
        fprintf(file, "%u\t%u\t%g\t%g\t%g\t", entry->params->hidden, entry->params->batch,
                contest_lead(contest, rival), has_interval ? ratio.low : 0,
                has_interval ? ratio.high : 0);
        table_write_field(rival->params->variant, file);
        fputc('\n', file);
        drawn++;
    }
    return drawn > 0;
}

const struct exhibit exhibit_lead_figure = {
    "Lead over the fastest peer, by hidden size and batch size", .write_data = write_map};
