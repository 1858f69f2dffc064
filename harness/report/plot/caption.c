#include "report/plot/caption.h"

#include "base/text.h"
#include "cell/paper.h"
#include "report/traits.h"

#define DEPARTS "*"
#define CROWDED "\u2021"
#define DISTURBED "\u2020"

static const char *name_of(const char *measure) {
    static const char *const titles[MEASURE_COUNT] = {[MEASURE_LOAD_S] = "Load time",
                                                      [MEASURE_SETUP_S] = "Setup time",
                                                      [MEASURE_TRAIN_S] = "Train time",
                                                      [MEASURE_EVALUATE_S] = "Evaluation time",
                                                      [MEASURE_TOTAL_S] = "Total time",
                                                      [MEASURE_TEST_ACCURACY] = "Test accuracy",
                                                      [MEASURE_TEST_LOSS] = "Test loss",
                                                      [MEASURE_LATENCY_S] = "Latency",
                                                      [MEASURE_LATENCY_P99_S] =
                                                          "99th-percentile latency",
                                                      [MEASURE_IMAGES_PER_S] = "Images a second"};
    enum measure known = measures_find(measure);
    return known < MEASURE_COUNT && titles[known] ? titles[known] : measure;
}

static const char *base_name(const struct plot_request *request) {
    return strcmp(request->base_key, "variant") == 0
               ? request->base_value
               : intern_format("%s=%s", request->base_key, request->base_value);
}

const char *caption_title(const struct plot *plot) {
    const struct plot_request *request = &plot->request;
    return intern_format("%s by %s%s%s", name_of(request->y), request->x,
                         request->base_key ? ", over that of " : "",
                         request->base_key ? base_name(request) : "");
}

const char *caption_y_title(const struct plot *plot) {
    const char *y = plot->request.y, *name = name_of(y);
    if (plot->request.base_key)
        return intern_format("%s ratio", name);
    return intern_format(
        name != y && measures[measures_find(y)].unit == UNIT_SECONDS ? "%s (s)" : "%s", name);
}

static const char *label_of(const struct plot_point *point, const struct setting *traits) {
    const char *label = "";
    for (; traits; traits = traits->next) {
        const char *text = intern_format("%s=%s", traits->name, traits->value);
        if (strcmp(traits->name, "variant") == 0)
            text = intern_join(paper_versions[point->entry->cell->rung].name, " ", traits->value);
        label = intern_join(label, " ", strcmp(traits->name, "precision") ? text : traits->value);
    }
    return intern_format("%s", label);
}

const char *caption_label(const struct plot *plot, const struct plot_point *point,
                          const struct setting *traits) {
    return label_of(point, traits_unlike(traits, plot->common));
}

const char *caption_tick(const struct plot *plot, const struct plot_point *point) {
    if (strcmp(plot->request.x, "variant") != 0)
        return intern_format("%s", point->tick->value);
    return label_of(point,
                    traits_unlike(point->tick, settings_with(plot->common, "variant", NULL)));
}

const char *caption_marks(const struct plot_point *point) {
    const struct report_entry *entry = point->entry;
    return intern_format("%s%s%s", entry->cell->status == CELL_DEPARTS ? DEPARTS : "",
                         entry->is_disturbed ? DISTURBED : "",
                         *report_lack_of_cores(entry) ? CROWDED : "");
}

/* The workload in words, and then how it was computed, but for defaults. */
static const char *describe_common(const struct plot *plot) {
    const struct setting *work = traits_of_keys(plot->common, AFFECTS_WORKLOAD);
    const struct setting *rest = settings_with(traits_unlike(plot->common, work), "machine", NULL);
    FOR_EACH (key, keys, key_count)
        if (g_strcmp0(settings_get(rest, key->name), key->default_text) == 0)
            rest = settings_with(rest, key->name, NULL);
    return intern_join(label_of(plot->points, rest), "; ", traits_describe_workload(work));
}

static void add_machines(GPtrArray *lines, const struct plot *plot) {
    g_autoptr(GHashTable) named = intern_table();
    FOR_EACH (point, plot->points, plot->count) {
        const char *name = point->entry->cell->machine_name;
        const char *number =
            settings_get(traits_unlike(point->entry->traits, plot->common), "machine");
        if (g_hash_table_add(named, (void *)name))
            g_ptr_array_add(
                lines, (void *)(number ? intern_format("machine=%s: %s", number, name) : name));
    }
}

static const char *describe_points(const struct plot *plot) {
    bool has_interval = false, has_range = false, has_none = false;
    FOR_EACH (point, plot->points, plot->count) {
        has_interval |= strcmp(point->y.kind, "95%") == 0;
        has_range |= strcmp(point->y.kind, "range") == 0;
        has_none |= strcmp(point->y.kind, "none") == 0 && point->base != point->entry;
    }
    const char *text =
        plot->request.base_key ? "Points are ratios of medians." : "Points are medians.";
    if (!has_interval && !has_range)
        return has_none ? "Each point rests on one sample, so its uncertainty is unknown." : text;
    return intern_format("%s Whiskers %s.%s", text,
                         !has_range ? "are 95% intervals"
                         : has_interval
                             ? "are 95% intervals, or ranges if dashed"
                             : "are the range of the samples, which are too few for an interval",
                         has_none ? " One sample gives none." : "");
}

static const char *describe_bases(const struct plot *plot) {
    g_autoptr(GHashTable) named = intern_table();
    const char *names = "";
    FOR_EACH (point, plot->points,
              g_strcmp0(plot->request.base_key, "variant") == 0 ? plot->count : 0)
        if (g_hash_table_add(named, (void *)point->base->series_name))
            names = point->base->series_name;
    if (g_hash_table_size(named) > 1)
        names = intern_format("%s %s, with the point's threads and options if it ran those",
                              plot->request.base_value, plot->points->base->params->precision);
    return *names ? intern_format("The baseline is %s, on the point's workload.", names) : "";
}

static const char *describe_marks(const struct plot *plot) {
    static const char *const meanings[][2] = {{DEPARTS, "departs from the workload"},
                                              {DISTURBED, "had a disturbed sample"},
                                              {CROWDED, "had more threads than cores"}};
    const char *text = "";
    FOR_EACH (meaning, meanings, COUNT_OF(meanings)) {
        bool is_used = false;
        FOR_EACH (point, plot->points, plot->count)
            is_used |= strstr(caption_marks(point), (*meaning)[0]) != NULL;
        if (is_used)
            text = intern_join(text, "; ", intern_join((*meaning)[0], " ", (*meaning)[1]));
    }
    return text;
}

static const char *and_cells(const char *text, size_t count, const char *which) {
    return count ? intern_join(text, "; ",
                               intern_format("%zu cell%s %s", count, text_plural(count), which))
                 : text;
}

/* A report's own figure is a selection, and its page lists the cells that have no time. */
const char *caption_left_out(const struct plot *plot) {
    const struct plot_request *request = &plot->request;
    size_t all = plot->count + plot->without_x + plot->without_y + plot->without_room;
    if (request->is_selective)
        return all > plot->count
                   ? intern_format("It shows %zu of the %zu timed cells.", plot->count, all)
                   : "";
    const char *text = and_cells("", plot->untimed, "with no checked time");
    text = and_cells(text, plot->without_x, intern_format("without %s", request->x));
    text = and_cells(text, plot->without_y, intern_format("without %s", request->y));
    text = and_cells(text, plot->without_base, "with no baseline");
    text = and_cells(text, plot->without_room, "for lack of room, which KEY=LIST can choose");
    return *text ? intern_format("Not drawn: %s.", text) : "";
}

GPtrArray *caption_lines(const struct plot *plot) {
    GPtrArray *lines = g_ptr_array_new();
    g_ptr_array_add(lines, (void *)describe_common(plot));
    add_machines(lines, plot);
    g_ptr_array_add(lines, (void *)describe_points(plot));
    g_ptr_array_add(lines, (void *)describe_bases(plot));
    g_ptr_array_add(lines, (void *)describe_marks(plot));
    g_ptr_array_add(lines, (void *)caption_left_out(plot));
    for (size_t i = lines->len; i-- > 0;)
        if (!*(char *)lines->pdata[i])
            g_ptr_array_remove_index(lines, (guint)i);
    return lines;
}
