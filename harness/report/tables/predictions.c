#include "report/tables/predictions.h"

#include "prediction/answer.h"
#include "report/notes.h"

#include <math.h>

enum { LEAST_REPORTED_POINTS = 12, MOST_DRAWN_MODELS = 7 };

#define PLACE_COLUMNS "|>Batch|>Hidden|>Samples|>Epochs|>Threads|>Ranks"

static json_t *models_of(const json_t *answer) {
    return json_object_get(answer, "models");
}

static void start_row(struct table *table, const json_t *answer, size_t number, bool starts_group) {
    const json_t *model = json_array_get(models_of(answer), number);
    table_add_row(table, starts_group);
    table_add_text(table, "%s", json_get_text(model, "name", ""));
    if (json_array_size(json_object_get(answer, "machines")) > 1)
        table_add_fixed(table, json_get_number(model, "machine") + 1, 0, "");
    else
        table_add_text(table, "%s", "");
}

static double place_of(const json_t *cell, size_t axis) {
    return fmax(1, json_get_number(json_object_get(cell, "params"), cost_axis_names[axis]));
}

static void add_place(struct table *table, const json_t *cell) {
    for (size_t axis = 0; axis < COST_AXES; axis++)
        table_add_fixed(table, place_of(cell, axis), 0, "");
}

static void add_remark(struct table *table, const json_t *cell) {
    const char *remark = "";
    size_t i;
    json_t *axis;
    json_array_foreach (json_object_get(cell, "extrapolated"), i, axis)
        remark =
            intern_join(i ? remark : "extrapolated in", i ? ", " : " ", json_string_value(axis));
    if (json_is_true(json_object_get(cell, "may_share_cores")))
        remark = intern_join(remark, "; ", "far slower if the cores are hardware threads");
    if (json_get_text(cell, "reason", NULL))
        remark = intern_join(remark, "; ",
                             intern_format("declined: %s", json_get_text(cell, "reason", "")));
    if (json_get_number(cell, "most_ranks_tried") == place_of(cell, COST_RANKS))
        remark = intern_join(remark, "; ", "more may pay");
    table_add_text(table, "%s", remark);
}

static struct table table_of_cells(const char *title, const json_t *answer, const char *list) {
    struct table table = table_create(title);
    table_add_columns(&table, "Variant|Machine" PLACE_COLUMNS
                              "|>Predicted (s)|>From|>To|>Measured (s)|Remark");
    size_t i, last = 0;
    json_t *cell;
    json_array_foreach (json_object_get(answer, list), i, cell) {
        size_t number = (size_t)json_get_number(cell, "model");
        start_row(&table, answer, number, i == 0 || number != last);
        last = number;
        add_place(&table, cell);
        table_add_digits(&table, measures_get(cell, MEASURE_TRAIN_S), 3, "");
        table_add_digits(&table, json_get_number(cell, "low_s"), 3, "");
        table_add_digits(&table, json_get_number(cell, "high_s"), 3, "");
        table_add_any_figure(&table, json_get_number(cell, "measured_s"));
        add_remark(&table, cell);
    }
    table_drop_empty_columns(&table);
    return table;
}

struct table predictions_cell_table(const json_t *answer) {
    struct table table = table_of_cells("Predicted train time", answer, "cells");
    table_add_note(&table, "From and To are where 95%% of measured medians should fall.");
    return table;
}

struct table predictions_ranks_table(const json_t *answer) {
    struct table table = table_of_cells("Ranks to ask for", answer, "ranks");
    table_add_note(&table,
                   "The fewest that no larger number which can be predicted beats by 10%%.");
    return table;
}

struct table predictions_model_table(const json_t *answer) {
    struct table table = table_create("Error of predictions on held-out cells");
    table_add_columns(
        &table,
        "Variant|Machine|>Cells|>Cost model alone|>Mean error|>Worst|Correction|>Most ranks");
    bool has_ranks = false;
    size_t i, j;
    json_t *model, *cell;
    json_array_foreach (models_of(answer), i, model) {
        double worst = NAN;
        json_array_foreach (json_object_get(model, "held_out"), j, cell)
            worst = fmax(worst, fabs(json_get_number(cell, "predicted_s") /
                                         json_get_number(cell, "measured_s") -
                                     1));
        start_row(&table, answer, i, false);
        table_add_fixed(&table, json_get_number(model, "measured_cells"), 0, "");
        table_add_fixed(&table, 100 * json_get_number(model, "cost_model_error"), 1, "%");
        table_add_fixed(&table, 100 * json_get_number(model, "held_out_error"), 1, "%");
        table_add_fixed(&table, 100 * worst, 1, "%");
        table_add_text(&table, isnan(worst) ? "too few cells for a model"
                               : json_is_true(json_object_get(model, "corrected")) ? "used"
                                                                                   : "not used");
        double most_ranks_error = json_get_number(model, "most_ranks_error");
        has_ranks |= !isnan(most_ranks_error);
        if (isnan(most_ranks_error))
            table_add_text(&table, "%s", "");
        else
            table_add_fixed(&table, 100 * most_ranks_error, 1, "%");
    }
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Each cell's train time is predicted by a model that was fitted without it.");
    if (has_ranks)
        table_add_note(&table, "Most ranks is the mean error of the cells with the most, when all "
                               "of them are predicted from those with fewer.");
    json_t *machines = json_object_get(answer, "machines"), *machine;
    json_array_foreach (machines, i, machine)
        if (json_array_size(machines) > 1)
            table_add_note(&table, "Machine %zu: %s.", i + 1, json_string_value(machine));
    return table;
}

struct table predictions_price_table(const json_t *answer) {
    struct table table = table_create("The cost models");
    table_add_columns(&table, "Variant|Machine|>Seconds|For each");
    size_t i;
    json_t *model, *price;
    json_array_foreach (models_of(answer), i, model) {
        size_t first_row = table_row_count(&table);
        const char *term;
        json_object_foreach (json_object_get(model, "seconds_per"), term, price) {
            start_row(&table, answer, i, table_row_count(&table) == first_row);
            table_add_text(&table, "%.2e", json_number_value(price));
            table_add_text(&table, "%s", term);
        }
        if (json_get_number(model, "hidden_granule") > 1)
            table_add_note(&table, "%s pays for hidden units %.0f at a time.",
                           json_get_text(model, "name", ""),
                           json_get_number(model, "hidden_granule"));
        if (json_get_number(model, "large_step") > 0)
            table_add_note(&table,
                           "A step of %s is large if batch × hidden on a rank is over %.0f.",
                           json_get_text(model, "name", ""), json_get_number(model, "large_step"));
    }
    table_drop_empty_columns(&table);
    return table;
}

struct table predictions_held_out_table(const json_t *answer) {
    struct table table = table_create("Held-out cells");
    table_add_columns(&table,
                      "Variant|Machine" PLACE_COLUMNS "|>Predicted (s)|>Measured (s)|>Error");
    size_t i, j;
    json_t *model, *cell;
    json_array_foreach (models_of(answer), i, model) {
        json_array_foreach (json_object_get(model, "held_out"), j, cell) {
            double predicted_s = json_get_number(cell, "predicted_s");
            double measured_s = json_get_number(cell, "measured_s");
            start_row(&table, answer, i, j == 0);
            add_place(&table, cell);
            table_add_digits(&table, predicted_s, 3, "");
            table_add_digits(&table, measured_s, 3, "");
            table_add_text(&table, "%+.1f%%", 100 * (predicted_s / measured_s - 1));
        }
    }
    table_drop_empty_columns(&table);
    return table;
}

/* A new reference, like answer_query()'s, for the families that were swept over several sizes at
 * once. */
static json_t *answer_for_report(const struct report *report) {
    json_t *answer = answer_create();
    AUTO(family_free_all) struct families families = family_gather(report->results, false);
    FOR_EACH (family, families.items, families.count) {
        size_t swept = 0;
        for (enum cost_axis axis = 0; axis < COST_AXES; axis++)
            swept += cost_range(family->points, family->count, axis).distinct > 1;
        if (swept > 1 && family->count >= LEAST_REPORTED_POINTS)
            answer_add_model(answer, family);
    }
    return answer;
}

static void fill(struct table *table, const struct report *report) {
    json_auto_t *answer = answer_for_report(report);
    const json_t *machines = json_object_get(answer, "machines");
    table_free(table);
    *table = predictions_model_table(answer);
    if (json_array_size(machines) == 1)
        table_add_note(table, "Measured on %s.", json_string_value(json_array_get(machines, 0)));
}

const struct exhibit exhibit_prediction_table = {.columns = "Variant", .fill = fill};

static bool write_figure(const struct report *report, FILE *file) {
    json_auto_t *answer = answer_for_report(report);
    json_t *model, *cell;
    size_t i, j, drawn = 0, count = json_array_size(models_of(answer));
    if (count == 0)
        return false;
    double machine = json_get_number(json_array_get(models_of(answer), 0), "machine");
    struct cell measured = {.machine_name = json_string_value(json_array_get(
                                json_object_get(answer, "machines"), (size_t)machine))};
    notes_write_caption(&(struct report_entry){&measured, .series_name = ""},
                        "Each cell as predicted by a model that was fitted without it", file);
    for (i = 0; i < count && drawn < MOST_DRAWN_MODELS; i++) {
        model = json_array_get(models_of(answer), i);
        if (json_get_number(model, "machine") != machine ||
            json_array_size(json_object_get(model, "held_out")) == 0)
            continue;
        drawn++;
        json_array_foreach (json_object_get(model, "held_out"), j, cell) {
            fprintf(file, "%zu\t", drawn);
            table_write_field(intern_format("%s (mean error %.1f%%)",
                                            json_get_text(model, "name", ""),
                                            100 * json_get_number(model, "held_out_error")),
                              file);
            fprintf(file, "\t%.6g\t%.6g\n", json_get_number(cell, "measured_s"),
                    json_get_number(cell, "predicted_s"));
        }
    }
    return drawn > 0;
}

const struct exhibit exhibit_prediction_figure = {
    "Predicted against measured train time, for held-out cells", .write_data = write_figure};
