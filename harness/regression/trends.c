#include "regression/trends.h"

static void add_night(struct trends *trends, GHashTable *places, const struct night *night) {
    FOR_EACH (cell, night->cells, night->count) {
        size_t place = intern_number(places, intern_join(cell->machine, " ", cell->key));
        if (!trends->items || place == trends->count)
            APPEND(trends->items, trends->count) = (struct trend){0};
        struct trend *trend = &trends->items[place];
        size_t count = trend->count;
        trend->last = cell;
        if (cell->train_s > 0) {
            APPEND(trend->nights, count) = night;
            APPEND(trend->times, trend->count) = cell->train_s;
        }
    }
}

struct trends trends_find(const struct nights *nights, double least_step) {
    struct trends trends = {0};
    g_autoptr(GHashTable) places = intern_table();
    FOR_EACH (night, nights->items, nights->count)
        add_night(&trends, places, night);
    FOR_EACH (trend, trends.items, trends.count) {
        trend->segments = memory_zeroed(trend->count, sizeof *trend->segments);
        trend->segment_count =
            segments_find(trend->times, trend->count, least_step, trend->segments);
    }
    return trends;
}

void trends_free(struct trends *trends) {
    FOR_EACH (trend, trends->items, trends->count) {
        free(trend->nights);
        free(trend->times);
        free(trend->segments);
    }
    free(trends->items);
}

static json_t *describe_side(const struct night *night, double level) {
    return json_pack("{ss ss so so}", "commit", night->commit, "started", night->started, "file",
                     json_from_text(night->file), measures[MEASURE_TRAIN_S].name,
                     json_from_number(level));
}

static json_t *describe_changes(const struct trend *trend) {
    json_t *changes = json_array();
    for (size_t k = 1; k < trend->segment_count; k++) {
        const struct segment *after = &trend->segments[k], *before = after - 1;
        json_array_append_new(
            changes,
            json_pack("{so so so}", "ratio", json_from_number(after->level / before->level),
                      "before", describe_side(trend->nights[before->last], before->level), "after",
                      describe_side(trend->nights[after->start], after->level)));
    }
    return changes;
}

json_t *trends_describe(const struct trends *trends) {
    json_t *described = json_array();
    FOR_EACH (trend, trends->items, trends->count)
        json_array_append_new(
            described, json_pack("{ss so? ss ss sI so? so}", "label", trend->last->label, "params",
                                 json_loads(trend->last->key, 0, NULL), "machine",
                                 trend->last->machine, "status", trend->last->status, "nights",
                                 (json_int_t)trend->count, measures[MEASURE_TRAIN_S].name,
                                 trend->count ? json_real(trend->times[trend->count - 1]) : NULL,
                                 "changes", describe_changes(trend)));
    return described;
}
