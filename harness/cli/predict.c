#include "cli/measure.h"
#include "cli/output.h"
#include "prediction/answer.h"
#include "report/tables/predictions.h"

static bool read_words(const struct arguments *arguments, struct result **results,
                       struct spec *spec, struct error *error) {
    for (size_t i = 0; i < arguments->word_count; i++) {
        const char *word = arguments->words[i];
        if (measure_is_key(word) ? !spec_add_argument(spec, word, error)
                                 : !result_append(results, word, error))
            return false;
    }
    return *results || error_set(error, "name at least one result file to learn from");
}

static void print_tables(const json_t *answer, bool has_keys) {
    output_table_with_rows(has_keys ? predictions_cell_table(answer)
                                    : predictions_held_out_table(answer));
    output_table_with_rows(has_keys ? predictions_ranks_table(answer)
                                    : predictions_price_table(answer));
    output_table(predictions_model_table(answer));
}

static bool has_number(const json_t *list, const char *field) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(list); i++)
        found |= json_is_number(json_object_get(json_array_get(list, i), field));
    return found;
}

static enum exit_status present(const struct query *query, const struct arguments *arguments) {
    json_auto_t *answer = answer_query(query);
    bool has_keys = json_object_size(query->lists) > 0;
    if (command_flag(arguments, "--json"))
        json_print(answer, stdout);
    else
        print_tables(answer, has_keys);
    bool answered =
        has_keys ? has_number(json_object_get(answer, "cells"), measures[MEASURE_TRAIN_S].name)
                 : has_number(json_object_get(answer, "models"), "held_out_error");
    if (!answered)
        fputs("mlpbench: the results cannot support any prediction\n", stderr);
    return answered ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status run(const struct arguments *arguments) {
    AUTO(result_free) struct result *results = NULL;
    AUTO(spec_free) struct spec spec = {0};
    AUTO(query_free) struct query query = {0};
    struct error error;
    if (!read_words(arguments, &results, &spec, &error))
        return command_fail(&error);
    AUTO(family_free_all) struct families families = family_gather(results, false);
    return query_build(&query, &spec.overrides, &families, &error) ? present(&query, arguments)
                                                                   : command_fail(&error);
}

const struct command command_predict = {
    .name = "predict",
    .usage = "RESULT... [KEY=LIST]... [--json]",
    .summary = "Predict the train time of cells that were never run",
    .details =
        "It predicts over batch, hidden, train_samples, epochs, threads and ranks, and says how\n"
        "many ranks to ask for. Other keys, such as variant, pick among what was measured. With\n"
        "no keys it shows the models, and what they predict for held-out cells. It exits 1 if\n"
        "it declines every cell. For example:\n"
        "  mlpbench predict r.json variant=v6 batch=48,96 hidden=384",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .run = run,
};
