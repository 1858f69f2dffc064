#include "prediction/answer.h"

#include "results/cell.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>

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
    char *text = result_machine_name(family->result, family->cell);
    json_t *name = json_from_text(text);
    size_t number = 0;
    if (!json_contains(machines, name))
        json_array_append(machines, name);
    while (!json_equal(json_array_get(machines, number), name))
        number++;
    json_decref(name);
    free(text);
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
    char *name = family_name(family);
    json_t *described =
        json_pack("{so sI so sI so so sb so so so}", "name", json_from_text(name), "machine",
                  number_machine(json_object_get(answer, "machines"), family), "params",
                  family_params(family->cell), "measured_cells", (json_int_t)model->count,
                  "held_out_error", json_from_number(model->error), "cost_model_error",
                  json_from_number(model->cost_error), "corrected", model->fit.correction.count > 0,
                  "hidden_granule", json_from_number(is_fitted ? model->fit.cost.granule : NAN),
                  "seconds_per", prices, "held_out", held_out);
    json_object_set_new(described, "large_step",
                        json_from_number(model->fit.cost.knee > 0 ? model->fit.cost.knee : NAN));
    json_object_set_new(described, "most_ranks_error", json_from_number(model->most_ranks_error));
    free(name);
    json_array_append_new(json_object_get(answer, "models"), described);
}

/* Takes over `params`. */
static json_t *answer_cell(struct family *family, size_t number, json_t *params) {
    json_t *cell = json_pack("{so sI}", "params", params, "model", (json_int_t)number);
    json_t *beyond = json_array();
    struct prediction prediction = {NAN, NAN, NAN, {false}, false};
    struct error reason;
    double at[COST_AXES];
    family_place_of(cell, at);
    bool ok = model_predict(family_model(family), at, &prediction, &reason);
    for (size_t axis = 0; axis < COST_AXES; axis++)
        if (prediction.beyond[axis])
            json_array_append_new(beyond, json_string(cost_axis_names[axis]));
    const struct cost_point *measured = family_point_at(family, at);
    json_object_update_new(
        cell,
        json_pack("{ss so so so so so so}", "status", ok ? "predicted" : "declined", "reason",
                  json_from_text(ok ? NULL : reason.text), "train_s",
                  json_from_number(prediction.seconds), "low_s", json_from_number(prediction.low),
                  "high_s", json_from_number(prediction.high), "extrapolated", beyond, "measured_s",
                  json_from_number(measured ? measured->seconds : NAN)));
    json_object_set_new(cell, "may_share_cores", json_boolean(prediction.may_share_cores));
    return cell;
}

/* Those listed, or else the powers of two. A new array. */
static json_t *ranks_to_try(const struct query *query) {
    json_t *listed = json_object_get(query->lists, "ranks"), *powers = json_array();
    for (json_int_t ranks = 1; !listed && ranks <= MOST_RANKS_TRIED; ranks *= 2)
        json_array_append_new(powers, json_integer(ranks));
    json_array_extend(powers, listed);
    return powers;
}

/* The cell with the fewest ranks that no more beat by enough, or NULL if there is no choice. */
static json_t *advise(struct family *family, size_t number, json_t *params, const json_t *tried) {
    json_t *cells = json_array(), *ranks, *cell, *chosen = NULL;
    double least_s = INFINITY, most_ranks = 0;
    size_t i;
    json_array_foreach (tried, i, ranks) {
        json_t *changed = json_copy(params);
        json_object_set(changed, "ranks", ranks);
        cell = answer_cell(family, number, changed);
        if (json_get_number(cell, "train_s") > 0 && json_array_append(cells, cell) == 0) {
            least_s = fmin(least_s, json_get_number(cell, "train_s"));
            most_ranks = fmax(most_ranks, cell_ranks(cell));
        }
        json_decref(cell);
    }
    json_array_foreach (cells, i, cell)
        if (json_get_number(cell, "train_s") <= least_s * STATISTICS_LEAST_GAIN_FROM_RANKS &&
            json_array_size(cells) > 1 && (!chosen || cell_ranks(cell) < cell_ranks(chosen)))
            chosen = cell;
    if (chosen)
        json_object_set_new(chosen, "most_ranks_tried", json_integer((json_int_t)most_ranks));
    json_incref(chosen);
    json_decref(cells);
    return chosen;
}

static void add_family(json_t *answer, const struct query *query, size_t number) {
    struct family *family = query->families[number];
    answer_add_model(answer, family);
    if (json_object_size(query->lists) == 0)
        return;
    json_t *cells = query_cells(query, family), *tried = ranks_to_try(query), *params;
    bool has_ranks = cost_range(family->points, family->count, COST_RANKS).distinct > 1;
    size_t i;
    json_array_foreach (cells, i, params) {
        json_t *cell = answer_cell(family, number, json_incref(params));
        json_array_append_new(json_object_get(answer, "cells"), cell);
        bool is_first = !json_object_get(query->lists, "ranks") ||
                        cell_ranks(cell) == json_number_value(json_array_get(tried, 0));
        json_t *advice = has_ranks && is_first ? advise(family, number, params, tried) : NULL;
        if (advice)
            json_array_append_new(json_object_get(answer, "ranks"), advice);
    }
    json_decref(tried);
    json_decref(cells);
}

json_t *answer_query(const struct query *query) {
    json_t *answer = answer_create();
    for (size_t i = 0; i < query->count; i++)
        add_family(answer, query, i);
    return answer;
}
