#include "report/plot/points.h"

#include "base/text.h"
#include "cell/names.h"
#include "plan/values.h"
#include "report/traits.h"

#include <math.h>

const struct setting *points_without_variant(const struct report_entry *entry,
                                             const struct setting *traits) {
    for (const struct setting *option = entry->params->options; option; option = option->next)
        traits = settings_with(traits, option->name, NULL);
    return settings_with(settings_with(traits, "variant", NULL), "precision", NULL);
}

static bool is_same_value(const char *typed, const char *value) {
    char *typed_end, *value_end;
    return strcasecmp(typed, value) == 0 ||
           (strtod(typed, &typed_end) == strtod(value, &value_end) && *typed && *value &&
            !*typed_end && !*value_end);
}

/* A new array of the texts that a list stands for. */
static json_t *values_meant(const char *name, const char *list) {
    struct error unused;
    json_t *values = keys_find(name) ? values_parse(keys_find(name), list, &unused) : NULL;
    return values ? values : values_of_words(list);
}

static bool has_one_of(const struct report_entry *entry, const char *name, const json_t *values) {
    const char *own = traits_value(entry, name), *word = settings_get(entry->traits, name);
    for (size_t i = 0; own && i < json_array_size(values); i++) {
        g_autofree char *typed = json_to_text(json_array_get(values, i));
        if (strcmp(name, "variant") == 0
                ? names_match(typed, own)
                : is_same_value(typed, own) ||
                      (strcmp(name, "train_samples") == 0 && is_same_value(typed, word)))
            return true;
    }
    return false;
}

static bool passes(const struct report_entry *entry, json_t *filters) {
    const char *name;
    json_t *values;
    json_object_foreach (filters, name, values)
        if (!has_one_of(entry, name, values))
            return false;
    return true;
}

static bool check_trait(const struct report *report, const char *name, struct error *error) {
    struct text_nearest nearest = {.word = name};
    FOR_EACH (entry, report->entries, report->timed_count)
        if (traits_value(entry, name))
            return true;
    g_autoptr(GPtrArray) varied = plot_varied_traits(report);
    const char *names = "";
    for (const struct setting *each = report->entries->traits; each; each = each->next)
        text_nearest_offer(&nearest, each->name);
    for (size_t i = 0; i < varied->len; i++) {
        text_nearest_offer(&nearest, varied->pdata[i]);
        names = intern_join(names, ", ", varied->pdata[i]);
    }
    return error_set(
        error, "no cell has the key '%.60s'%s%s%s", name, nearest.hint,
        nearest.found || !*names ? "" : "; these were varied: ", nearest.found ? "" : names);
}

static bool check_traits(const struct report *report, const struct plot_request *request,
                         struct error *error) {
    if (report->timed_count == 0)
        return error_set(error, "no cell has a time that was checked, so there is nothing to draw");
    if (request->by == request->x)
        return error_set(error, "%s cannot be both the axis and the split", request->x);
    for (const struct setting *filter = request->filters; filter; filter = filter->next)
        if (!check_trait(report, filter->name, error))
            return false;
    return check_trait(report, request->x, error) &&
           (!request->by || check_trait(report, request->by, error)) &&
           (!request->base_key || check_trait(report, request->base_key, error));
}

static bool refuse_measure(const struct report *report, const char *name, struct error *error) {
    json_auto_t *known = json_object();
    struct text_nearest nearest = {.word = name, .hint = "."};
    const char *names = "", *each;
    json_t *unused;
    FOR_EACH (entry, report->entries, report->timed_count) {
        FOR_EACH (measure, measures, MEASURE_COUNT)
            if (measure->better && !isnan(whiskers_of(entry->cell, measure->name).value))
                json_object_set_new(known, measure->name, json_null());
        json_object_update_missing(known, (json_t *)entry->cell->samples->metrics);
    }
    json_object_foreach (known, each, unused) {
        if (strcmp(each, name) != 0)
            text_nearest_offer(&nearest, each);
        names = intern_join(names, ", ", each);
    }
    return error_set(error, "none of those cells has the measure '%.60s'%s The results have %s",
                     name, nearest.hint, names);
}

/* What a cell has in common with its base. Another variant need only have done the same work. */
static void *kin_of(const struct report_entry *entry, const char *key) {
    return strcmp(key, "variant") == 0 ? (void *)cell_group(entry->cell, AFFECTS_WORKLOAD)
                                       : (void *)settings_with(entry->traits, key, NULL);
}

/* A variant is the baseline in one precision, or a curve would change its meaning on the way. That
 * is the one in which it has most cells, among those that are drawn if it has any. */
static const char *precision_of_base(const struct report *report, const char *variant,
                                     const json_t *drawn) {
    g_autoptr(GHashTable) places = intern_table();
    g_autofree size_t *weights = memory_zeroed(report->timed_count, sizeof *weights);
    const char *best = NULL;
    FOR_EACH (entry, report->entries, report->timed_count) {
        if (entry->params->variant != variant || !cell_is_comparable(entry->cell))
            continue;
        size_t *weight = &weights[intern_number(places, entry->params->precision)];
        *weight += has_one_of(entry, "precision", drawn) ? report->timed_count : 1;
        if (!best || *weight > weights[intern_number(places, best)])
            best = entry->params->precision;
    }
    return best;
}

static GHashTable *find_bases(const struct report *report, const struct plot_request *request,
                              const json_t *filters) {
    GHashTable *bases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    const char *key = request->base_key;
    json_auto_t *values = key ? values_meant(key, request->base_value) : NULL;
    const char *precision =
        precision_of_base(report, request->base_value, json_object_get(filters, "precision"));
    FOR_EACH (entry, report->entries, key ? report->timed_count : 0) {
        if (!cell_is_comparable(entry->cell) ||
            !(strcmp(key, "variant") == 0 ? entry->params->variant == request->base_value &&
                                                entry->params->precision == precision
                                          : has_one_of(entry, key, values)))
            continue;
        if (!g_hash_table_contains(bases, kin_of(entry, key)))
            g_hash_table_insert(bases, kin_of(entry, key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(bases, kin_of(entry, key)), (void *)entry);
    }
    return bases;
}

/* For each way of computing: the same is best, and then the default. */
static int likeness(const struct report_entry *entry, const struct report_entry *base) {
    static const unsigned masks[] = {AFFECTS_CORES, AFFECTS_METHOD & ~AFFECTS_CORES};
    int score = 0;
    FOR_EACH (mask, masks, COUNT_OF(masks))
        score = 3 * score + (cell_group(entry->cell, *mask) == cell_group(base->cell, *mask)
                                 ? 2
                                 : !*cell_label_of(base->cell, base->params, *mask));
    return score;
}

static const struct report_entry *base_of(const struct report_entry *entry, const char *key,
                                          GHashTable *bases) {
    const GPtrArray *kin = g_hash_table_lookup(bases, kin_of(entry, key));
    const struct report_entry *best = NULL;
    for (size_t i = 0; kin && cell_is_comparable(entry->cell) && i < kin->len; i++)
        if (!best || likeness(entry, kin->pdata[i]) > likeness(entry, best))
            best = kin->pdata[i];
    return best;
}

static void add_point(struct plot *plot, const struct report_entry *entry, GHashTable *bases) {
    const struct plot_request *request = &plot->request;
    if (!traits_value(entry, request->x)) {
        plot->without_x++;
        return;
    }
    struct plot_point point = {entry, .y = whiskers_of(entry->cell, request->y)};
    if (!isfinite(point.y.low + point.y.high)) {
        plot->without_y++;
        return;
    }
    point.base = request->base_key ? base_of(entry, request->base_key, bases) : NULL;
    if (point.base)
        point.y = whiskers_of_ratio(entry->cell, point.base->cell, request->y);
    if (request->base_key && !(point.base && isnormal(point.y.low) && isnormal(point.y.high)))
        plot->without_base++;
    else
        APPEND(plot->points, plot->count) = point;
}

bool points_gather(struct plot *plot, const struct report *report, struct error *error) {
    const struct plot_request *request = &plot->request;
    if (!check_traits(report, request, error))
        return false;
    json_auto_t *filters = json_object();
    for (const struct setting *filter = request->filters; filter; filter = filter->next)
        json_object_set_new(filters, filter->name, values_meant(filter->name, filter->value));
    g_autoptr(GHashTable) bases = find_bases(report, request, filters);
    FOR_EACH (entry, report->untimed, report->untimed_count)
        plot->untimed += passes(entry, filters);
    FOR_EACH (entry, report->entries, report->timed_count)
        if (passes(entry, filters))
            add_point(plot, entry, bases);
    if (plot->count > 0)
        return true;
    if (plot->without_base > 0)
        return error_set(error,
                         "no `ok` cell with %s=%s is otherwise like one of those to be drawn",
                         request->base_key, request->base_value);
    if (plot->without_y > 0)
        return refuse_measure(report, request->y, error);
    return error_set(error, "no timed cell has %s%s", settings_label(request->filters),
                     plot->without_x ? intern_format(" and the key %s", request->x) : "");
}
