#include "regression/trends.h"

#include "base/memory.h"
#include "regression/nights.h"

#include <stdlib.h>

static const char *text_at(const json_t *cell, enum night_cell place) {
    const char *text = json_string_value(json_array_get(cell, place));
    return text ? text : "";
}

/* For arrays that double: whether one of `count` elements is full. */
static bool is_full(size_t count) {
    return (count & (count - 1)) == 0;
}

static struct trend *trend_for(struct trends *trends, json_t *places, const char *key) {
    const json_t *place = json_object_get(places, key);
    if (place)
        return &trends->items[json_integer_value(place)];
    if (is_full(trends->count))
        trends->items = memory_resize(trends->items, 2 * trends->count + 1, sizeof *trends->items);
    json_object_set_new_nocheck(places, key, json_integer((json_int_t)trends->count));
    trends->items[trends->count] = (struct trend){.key = key};
    return &trends->items[trends->count++];
}

static void add_night(struct trends *trends, json_t *machines, const json_t *night) {
    const char *key;
    json_t *cell;
    json_object_foreach (json_object_get(night, "cells"), key, cell) {
        const char *own = text_at(cell, NIGHT_MACHINE);
        const char *machine = *own ? own : json_get_text(night, "machine", "");
        struct trend *trend = trend_for(trends, json_ensure_object(machines, machine), key);
        double train_s = json_number_value(json_array_get(cell, NIGHT_TRAIN_S));
        trend->machine = machine;
        trend->label = text_at(cell, NIGHT_LABEL);
        trend->status = text_at(cell, NIGHT_STATUS);
        if (!(train_s > 0))
            continue;
        if (is_full(trend->count)) {
            trend->nights = memory_resize(trend->nights, 2 * trend->count + 1, sizeof(json_t *));
            trend->times = memory_resize(trend->times, 2 * trend->count + 1, sizeof(double));
        }
        trend->nights[trend->count] = night;
        trend->times[trend->count++] = train_s;
    }
}

struct trends trends_find(const json_t *nights, double least_step) {
    struct trends trends = {0};
    json_t *machines = json_object(), *night;
    size_t i;
    json_array_foreach (nights, i, night)
        add_night(&trends, machines, night);
    json_decref(machines);
    for (i = 0; i < trends.count; i++) {
        struct trend *trend = &trends.items[i];
        trend->segments = memory_zeroed(trend->count, sizeof *trend->segments);
        trend->segment_count =
            segments_find(trend->times, trend->count, least_step, trend->segments);
    }
    return trends;
}

void trends_free(struct trends *trends) {
    for (size_t i = 0; i < trends->count; i++) {
        free(trends->items[i].nights);
        free(trends->items[i].times);
        free(trends->items[i].segments);
    }
    free(trends->items);
    *trends = (struct trends){0};
}

static json_t *describe_side(const json_t *night, double level) {
    return json_pack("{ss ss ss so}", "commit", json_get_text(night, "commit", ""), "started",
                     json_get_text(night, "started", ""), "file", json_get_text(night, "file", ""),
                     "train_s", json_from_number(level));
}

json_t *trends_describe_change(const struct trend *trend, size_t index) {
    const struct segment *after = &trend->segments[index], *before = after - 1;
    return json_pack("{so so so}", "ratio", json_from_number(after->level / before->level),
                     "before", describe_side(trend->nights[before->last], before->level), "after",
                     describe_side(trend->nights[after->start], after->level));
}

json_t *trends_describe(const struct trends *trends) {
    json_t *described = json_array();
    for (size_t i = 0; i < trends->count; i++) {
        const struct trend *trend = &trends->items[i];
        json_t *changes = json_array();
        for (size_t k = 1; k < trend->segment_count; k++)
            json_array_append_new(changes, trends_describe_change(trend, k));
        json_array_append_new(
            described,
            json_pack("{ss so? ss ss sI so? so}", "label", trend->label, "params",
                      json_loads(trend->key, 0, NULL), "machine", trend->machine, "status",
                      trend->status, "nights", (json_int_t)trend->count, "train_s",
                      trend->count ? json_real(trend->times[trend->count - 1]) : NULL, "changes",
                      changes));
    }
    return described;
}
