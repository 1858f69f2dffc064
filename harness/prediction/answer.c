#include "prediction/answer.h"

#include <math.h>

enum { MOST_RANKS_TRIED = 4096 };

static json_t *describe_place(const double at[COST_AXES]) {
    json_t *place = json_object();
    for (size_t axis = 0; axis < COST_AXES; axis++)
        json_object_set_new(place, cost_axis_names[axis], json_integer((json_int_t)at[axis]));
    return place;
}

json_t *answer_create(void) {
    return json_pack("{s[] s[] s[] s[]}", "cells", "ranks", "models", "machines");
}

static json_int_t number_machine(json_t *machines, const struct family *family) {
    json_auto_t *name = json_string(family->cell->machine_name);
    size_t number = 0;
    if (!json_contains(machines, name))
        json_array_append(machines, name);
    while (!json_equal(json_array_get(machines, number), name))
        number++;
    return (json_int_t)number;
}

void answer_add_model(json_t *answer, struct family *family) {
    const struct model *model = family_model(family);
    json_t *prices = json_object(), *held_out = json_array();
    bool is_fitted = model->count >= MODEL_LEAST_POINTS;
    for (size_t i = 0; i < COST_TERMS; i++)
        if (model->fit.cost.seconds_per[i] > 0)
            json_object_set_new(prices, cost_term_names[i],
                                json_from_number(model->fit.cost.seconds_per[i]));
    for (size_t i = 0; is_fitted && i < model->count; i++)
        json_array_append_new(held_out,
                              json_pack("{so so so}", "params", describe_place(model->points[i].at),
                                        "measured_s", json_from_number(model->points[i].seconds),
                                        "predicted_s", json_from_number(model->held_out_s[i])));
    json_t *described =
        json_pack("{so sI so sI so so sb so so so}", "name", json_string(family_name(family)),
                  "machine", number_machine(json_object_get(answer, "machines"), family), "params",
                  params_describe(&family->cell->params, FAMILY_SHARES, false), "measured_cells",
                  (json_int_t)model->count, "held_out_error", json_from_number(model->error),
                  "cost_model_error", json_from_number(model->cost_error), "corrected",
                  model->fit.correction.count > 0, "hidden_granule",
                  json_from_number(is_fitted ? model->fit.cost.granule : NAN), "seconds_per",
                  prices, "held_out", held_out);
    json_object_set_new(described, "large_step",
                        json_from_number(model->fit.cost.knee > 0 ? model->fit.cost.knee : NAN));
    json_object_set_new(described, "most_ranks_error", json_from_number(model->most_ranks_error));
    json_array_append_new(json_object_get(answer, "models"), described);
}

static json_t *answer_cell(struct family *family, size_t number, const struct cell_params *params) {
    json_t *beyond = json_array();
    struct prediction prediction = {NAN, NAN, NAN, {false}, false};
    struct error reason;
    struct cost_point place = family_place_of(params);
    bool ok = model_predict(family_model(family), place.at, &prediction, &reason);
    for (size_t axis = 0; axis < COST_AXES; axis++)
        if (prediction.beyond[axis])
            json_array_append_new(beyond, json_string(cost_axis_names[axis]));
    const struct cost_point *measured = family_point_at(family, place);
    return json_pack(
        "{so sI ss so so so so so so sb}", "params",
        params_describe(params, AFFECTS_IDENTITY, false), "model", (json_int_t)number, "status",
        ok ? "predicted" : "declined", "reason", json_from_text(ok ? NULL : reason.text),
        measures[MEASURE_TRAIN_S].name, json_from_number(prediction.seconds), "low_s",
        json_from_number(prediction.low), "high_s", json_from_number(prediction.high),
        "extrapolated", beyond, "measured_s", json_from_number(measured ? measured->seconds : NAN),
        "may_share_cores", prediction.may_share_cores);
}

static double seconds_on(struct family *family, struct cell_params params, uint32_t ranks) {
    struct prediction prediction;
    struct error unused;
    params.ranks = ranks;
    return model_predict(family_model(family), family_place_of(&params).at, &prediction, &unused)
               ? prediction.seconds
               : NAN;
}

/* The cell with the fewest ranks that no more beat by enough, or NULL if there is no choice. It
 * tries those that are `listed`, or else the powers of two. */
static json_t *advise(struct family *family, size_t number, struct cell_params params,
                      const json_t *listed) {
    g_autofree uint32_t *choices = NULL;
    size_t count = 0;
    double least_s = INFINITY, most_ranks = 0;
    for (size_t i = 0; i < (listed ? json_array_size(listed) : g_bit_storage(MOST_RANKS_TRIED));
         i++) {
        uint32_t ranks = listed ? (uint32_t)json_integer_value(json_array_get(listed, i)) : 1U << i;
        double seconds = seconds_on(family, params, ranks);
        if (seconds > 0) {
            APPEND(choices, count) = ranks;
            least_s = fmin(least_s, seconds);
            most_ranks = fmax(most_ranks, ranks);
        }
    }
    params.ranks = (uint32_t)most_ranks;
    FOR_EACH (ranks, choices, count)
        if (seconds_on(family, params, *ranks) <= least_s * STATISTICS_LEAST_GAIN_FROM_RANKS)
            params.ranks = MIN(params.ranks, *ranks);
    json_t *chosen = count > 1 ? answer_cell(family, number, &params) : NULL;
    json_object_set_new(json_object_get(chosen, "params"), "ranks", json_integer(params.ranks));
    json_object_set_new(chosen, "most_ranks_tried", json_integer((json_int_t)most_ranks));
    return chosen;
}

static void add_family(json_t *answer, const struct query *query, size_t number) {
    struct family *family = query->families[number];
    answer_add_model(answer, family);
    if (json_object_size(query->lists) == 0)
        return;
    const json_t *listed = json_object_get(query->lists, "ranks");
    bool has_ranks = cost_range(family->points, family->count, COST_RANKS).distinct > 1;
    size_t count;
    g_autofree struct cell_params *cells = query_cells(query, family, &count);
    FOR_EACH (params, cells, count) {
        json_array_append_new(json_object_get(answer, "cells"),
                              answer_cell(family, number, params));
        if (has_ranks &&
            (!listed || params->ranks == json_integer_value(json_array_get(listed, 0))))
            json_array_append_new(json_object_get(answer, "ranks"),
                                  advise(family, number, *params, listed));
    }
}

json_t *answer_query(const struct query *query) {
    json_t *answer = answer_create();
    for (size_t i = 0; i < query->count; i++)
        add_family(answer, query, i);
    return answer;
}
