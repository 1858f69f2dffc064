#include "cli/measure.h"
#include "cli/output.h"
#include "prediction/answer.h"
#include "report/predictions.h"
#include "results/result.h"

static bool read_words(const struct arguments *arguments, json_t *results, struct spec *spec,
                       struct error *error) {
    for (size_t i = 0; i < arguments->word_count; i++) {
        const char *word = arguments->words[i];
        if (measure_is_key(word) ? !spec_add_argument(spec, word, error)
                                 : json_array_append_new(results, result_read(word, error)) != 0)
            return false;
    }
    return json_array_size(results) > 0 ||
           error_set(error, "name at least one result file to learn from");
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
    json_t *answer = answer_query(query);
    bool has_keys = json_object_size(query->lists) > 0;
    if (command_flag(arguments, "--json")) {
        output_json(answer);
    } else {
        print_tables(answer, has_keys);
    }
    bool answered = has_keys ? has_number(json_object_get(answer, "cells"), "train_s")
                             : has_number(json_object_get(answer, "models"), "held_out_error");
    json_decref(answer);
    if (!answered)
        fputs("mlpbench: the results cannot support any prediction\n", stderr);
    return answered ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status run(const struct arguments *arguments) {
    json_t *results = json_array();
    struct spec spec = {0};
    struct families families = {0};
    struct query query = {0};
    struct error error;
    bool ok = read_words(arguments, results, &spec, &error);
    if (ok)
        families = family_gather(results);
    ok = ok && query_build(&query, &spec.overrides, &families, &error);
    enum exit_status status = ok ? present(&query, arguments) : command_fail(&error);
    query_free(&query);
    family_free_all(&families);
    spec_free(&spec);
    json_decref(results);
    return status;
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
        "  mlpbench predict r.json variant=cpu-simd batch=48,96 hidden=384",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .run = run,
};
