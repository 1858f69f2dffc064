#include "report/plot/plot.h"

#include "base/intern.h"
#include "report/plot/points.h"
#include "report/traits.h"

#include <math.h>

enum { MOST_SELECTED_PANELS = 4, MOST_SELECTED_RACES = 3 };

static bool is_variant(const char *name) {
    return g_strcmp0(name, "variant") == 0;
}

/* Takes a trait out of *rest. A variant takes its precision and options along. */
static const struct setting *take(const struct setting **rest, const struct report_entry *entry,
                                  const char *name) {
    const struct setting *all = *rest;
    *rest = is_variant(name) ? points_without_variant(entry, all) : settings_with(all, name, NULL);
    return is_variant(name) ? traits_unlike(all, *rest)
                            : settings_with(NULL, name, traits_value(entry, name));
}

/* Without `by`, each curve is a series of one panel. */
static void deal(struct plot_point *point, const char *x, const char *by) {
    const struct setting *rest = point->entry->traits;
    bool by_goes_first = by && is_variant(x);
    point->series = by_goes_first ? take(&rest, point->entry, by) : NULL;
    point->tick = take(&rest, point->entry, x);
    if (!by_goes_first)
        point->series = by ? take(&rest, point->entry, by) : g_steal_pointer(&rest);
    point->curve = point->panel = rest;
    for (const struct setting *each = point->series; each; each = each->next)
        point->curve = settings_with(point->curve, each->name, each->value);
}

/* Returns the number of curves. */
static size_t deal_all(struct plot *plot, const char *by) {
    g_autoptr(GHashTable) curves = intern_table();
    g_autofree size_t *sizes = memory_zeroed(plot->count, sizeof *sizes);
    FOR_EACH (point, plot->points, plot->count) {
        deal(point, plot->request.x, by);
        sizes[intern_number(curves, point->curve)]++;
    }
    FOR_EACH (point, plot->points, plot->count)
        point->curve_size = sizes[intern_number(curves, point->curve)];
    return g_hash_table_size(curves);
}

/* Keeps the points for which `wanted` is true, unless there is none. */
static void keep(struct plot *plot, bool (*wanted)(const struct plot_point *, const void *),
                 const void *user) {
    size_t kept = 0;
    FOR_EACH (point, plot->points, plot->count)
        if (wanted(point, user))
            plot->points[kept++] = *point;
    plot->without_room += kept ? plot->count - kept : 0;
    plot->count = kept ? kept : plot->count;
}

static bool is_unclaimed(const struct plot_point *point, const void *unused) {
    (void)unused;
    return !point->entry->is_claimed;
}

static bool is_ok(const struct plot_point *point, const void *unused) {
    (void)unused;
    return point->entry->cell->status == CELL_OK;
}

static bool is_on_a_line(const struct plot_point *point, const void *unused) {
    (void)unused;
    return point->curve_size > 1;
}

static bool is_on_curves(const struct plot_point *point, const void *curves) {
    return g_hash_table_contains((GHashTable *)curves, point->curve);
}

/* Where there is too much, lone points go first, and then cells that ran for another table. */
static void thin_out(struct plot *plot) {
    const struct plot_request *request = &plot->request;
    bool picks_a_race = request->is_selective && is_variant(request->x);
    if (picks_a_race || (request->is_selective && strcmp(request->x, "precision") == 0))
        keep(plot, is_ok, NULL);
    if (picks_a_race)
        keep(plot, is_unclaimed, NULL);
    deal_all(plot, request->by);
    size_t singles = 0;
    FOR_EACH (point, plot->points, plot->count)
        singles += point->curve_size == 1;
    if (request->is_selective || singles > PLOT_MOST_SERIES)
        keep(plot, is_on_a_line, NULL);
    if (!request->is_selective ||
        deal_all(plot, NULL) <= (picks_a_race ? MOST_SELECTED_RACES : PLOT_MOST_SERIES))
        return;
    g_autoptr(GHashTable) curves = intern_table();
    size_t longest = 0;
    FOR_EACH (point, plot->points, plot->count)
        longest = MAX(longest, point->curve_size);
    FOR_EACH (point, plot->points, plot->count)
        if (picks_a_race ? point->curve_size == longest : !point->entry->is_claimed)
            g_hash_table_add(curves, (void *)point->curve);
    keep(plot, is_on_curves, curves);
}

static size_t count_values(const struct plot *plot, const char *name) {
    g_autoptr(GHashTable) values = intern_table();
    FOR_EACH (point, plot->points, plot->count)
        g_hash_table_add(values, (void *)settings_get(point->curve, name));
    return g_hash_table_size(values);
}

/* For curves that are too many for one panel: the variant, or else the trait with most values. */
static const char *choose_split(const struct plot *plot) {
    const char *best = NULL;
    size_t most = 1;
    const struct setting *traits = plot->points[plot->count - 1].curve;
    for (; traits && !is_variant(best); traits = traits->next) {
        size_t count = count_values(plot, traits->name);
        best = count > most ? traits->name : best;
        most = MAX(most, count);
    }
    return best;
}

/* NAN unless all of the text is a number. */
static double number_in(const struct setting *traits) {
    char *end = NULL;
    double number = traits && !traits->next ? strtod(traits->value, &end) : NAN;
    return end && end > traits->value && !*end && isfinite(number) ? number : NAN;
}

/* A tick, a series or a panel, while they are put in order. */
struct rank {
    const struct setting *traits;
    double first, second;
    size_t seen_at;
};

static int compare_ranks(const void *left, const void *right) {
    const struct rank *a = left, *b = right;
    ORDER_BY(a->first, b->first);
    ORDER_BY(a->second, b->second);
    ORDER_BY(a->seen_at, b->seen_at);
    return 0;
}

/* Numbers traits by the least rank that any point gives them. */
static GHashTable *number_by(const struct plot *plot,
                             struct rank (*rank_of)(const struct plot *,
                                                    const struct plot_point *)) {
    g_autofree struct rank *ranks = memory_zeroed(plot->count, sizeof *ranks);
    GHashTable *numbers = intern_table();
    for (size_t i = 0; i < plot->count; i++) {
        ranks[i] = rank_of(plot, &plot->points[i]);
        ranks[i].seen_at = i;
    }
    qsort(ranks, plot->count, sizeof *ranks, compare_ranks);
    FOR_EACH (rank, ranks, plot->count)
        intern_number(numbers, rank->traits);
    return numbers;
}

/* Numbers rise, and words follow them, in their key's order. Variants go from the least value to
 * the greatest. */
static struct rank rank_tick(const struct plot *plot, const struct plot_point *point) {
    if (is_variant(plot->request.x))
        return (struct rank){point->tick, -(double)point->curve_size, .second = point->y.value};
    const struct key *key = keys_find(plot->request.x);
    const char *word = key && key->words ? strstr(key->words, point->tick->value) : NULL;
    return (struct rank){point->tick, fmin(number_in(point->tick), INFINITY),
                         .second = word ? (double)(word - key->words) : 0};
}

/* The first number in which they differ from the rest. */
static double leading_number(const struct plot *plot, const struct setting *traits) {
    traits = traits_unlike(traits, plot->common);
    return traits ? fmin(number_in(settings_with(NULL, traits->name, traits->value)), INFINITY) : 0;
}

static struct rank rank_series(const struct plot *plot, const struct plot_point *point) {
    double number = leading_number(plot, point->series);
    return (struct rank){point->series, number, .second = isinf(number) && point->curve_size == 1};
}

static struct rank rank_panel(const struct plot *plot, const struct plot_point *point) {
    return (struct rank){point->panel, -(double)point->curve_size,
                         .second = leading_number(plot, point->panel)};
}

static int compare_points(const void *left, const void *right) {
    const struct plot_point *a = left, *b = right;
    ORDER_BY(a->panel_number, b->panel_number);
    ORDER_BY(a->series_number, b->series_number);
    ORDER_BY(a->tick_number, b->tick_number);
    return 0;
}

/* A panel with more series than there are colours goes on in another. */
static void put_in_order(struct plot *plot) {
    plot->common = plot->points->entry->traits;
    FOR_EACH (point, plot->points, plot->count)
        plot->common = traits_like(plot->common, point->entry->traits);
    g_autoptr(GHashTable) ticks = number_by(plot, rank_tick);
    g_autoptr(GHashTable) series = number_by(plot, rank_series);
    g_autoptr(GHashTable) panels = number_by(plot, rank_panel);
    g_autoptr(GHashTable) parts = intern_table();
    plot->has_numeric_x = !is_variant(plot->request.x);
    FOR_EACH (point, plot->points, plot->count) {
        point->tick_number = intern_number(ticks, point->tick);
        point->series_number = intern_number(series, point->series);
        point->panel_number = intern_number(panels, point->panel);
        plot->has_numeric_x &= !isnan(number_in(point->tick));
    }
    qsort(plot->points, plot->count, sizeof *plot->points, compare_points);
    FOR_EACH (point, plot->points, plot->count) {
        point->panel_number =
            intern_number(parts, intern_format("%zu %zu", point->panel_number,
                                               point->series_number / PLOT_MOST_SERIES));
        point->place =
            plot->has_numeric_x ? number_in(point->tick) : (double)point->tick_number + 1;
    }
}

static bool has_room(const struct plot_point *point, const void *user) {
    const struct plot *plot = user;
    return point->panel_number <
               (plot->request.is_selective ? MOST_SELECTED_PANELS : PLOT_MOST_PANELS) &&
           (plot->has_numeric_x || point->tick_number < PLOT_MOST_NAMED_TICKS);
}

bool plot_make(struct plot *plot, const struct report *report, struct plot_request request,
               struct error *error) {
    *plot = (struct plot){.request = request};
    if (!points_gather(plot, report, error))
        return false;
    thin_out(plot);
    if (deal_all(plot, request.by) > PLOT_MOST_SERIES && !request.by)
        deal_all(plot, choose_split(plot));
    for (size_t before = 0; before != plot->count;) {
        before = plot->count;
        put_in_order(plot);
        keep(plot, has_room, plot);
    }
    return !request.is_selective || plot->points->curve_size > 1 ||
           error_set(error, "no two of those cells differ only in %s", request.x);
}

void plot_free(struct plot *plot) {
    free(plot->points);
}

/* The trainings, or else the cells that answer requests. */
static size_t usual_count(const struct report *report) {
    return report->count ? report->count : report->timed_count;
}

static bool is_varied(const struct report *report, const char *name) {
    g_autoptr(GHashTable) values = intern_table();
    FOR_EACH (entry, report->entries, usual_count(report)) {
        const struct setting *rest = entry->traits;
        const char *value = traits_value(entry, name);
        take(&rest, entry, name);
        const char *other = g_hash_table_lookup(values, rest);
        if (value && other && other != value)
            return true;
        if (value)
            g_hash_table_insert(values, (void *)rest, (void *)value);
    }
    return false;
}

static void add_if_varied(GPtrArray *varied, GHashTable *tried, const struct report *report,
                          const char *name) {
    name = intern(name);
    if (g_hash_table_add(tried, (void *)name) && is_varied(report, name))
        g_ptr_array_add(varied, (void *)name);
}

GPtrArray *plot_varied_traits(const struct report *report) {
    static const unsigned order[] = {AFFECTS_PROBLEM | AFFECTS_BATCH, AFFECTS_CORES,
                                     AFFECTS_IDENTITY};
    GPtrArray *varied = g_ptr_array_new();
    g_autoptr(GHashTable) tried = intern_table();
    FOR_EACH (mask, order, COUNT_OF(order))
        FOR_EACH (key, keys, key_count)
            if (key->affects & *mask)
                add_if_varied(varied, tried, report, key->name);
    FOR_EACH (entry, report->entries, usual_count(report))
        for (const struct setting *option = entry->params->options; option; option = option->next)
            add_if_varied(varied, tried, report, option->name);
    return varied;
}

/* Each key is drawn with what it changes. */
struct plot_request plot_usual_request(const struct report *report, const char *trait) {
    unsigned affects = keys_find(trait) ? keys_find(trait)->affects : 0;
    enum measure measure = affects & (AFFECTS_RATE | AFFECTS_SEED) ? MEASURE_TEST_ACCURACY
                           : affects & AFFECTS_LOADING             ? MEASURE_LOAD_S
                                                       : cell_time(report->entries->cell);
    return (struct plot_request){trait, measures[measure].name, .is_selective = true};
}
