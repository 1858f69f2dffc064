#include "../support/testing.h"

#include "base/file.h"
#include "cell/record.h"
#include "results/store.h"

enum { CELLS = 3, SAMPLES = 12 };

static char *contents(const char *path) {
    struct error error;
    return memory_checked(file_read_text(path, 1 << 20, &error));
}

static void begin(struct store *store, const char *path) {
    struct error error;
    assert_true(store_open(store, path, STORE_REPLACE, &error));
    json_t *document = result_new_document();
    for (int i = 0; i < CELLS; i++)
        json_array_append_new(json_object_get(document, "cells"),
                              json_pack("{s{ss ss si} ss}", "params", "variant", "v", "precision",
                                        "fp32", "batch", i + 1, "status", "pending"));
    store->result = result_parse(document);
    assert_true(store_begin(store, &error));
}

static void add_sample(struct store *store, int number) {
    struct error error;
    json_t *sample = json_pack("{si si}", "train_s", number, "test_loss", number);
    assert_true(store_record(store, (size_t)number % CELLS, json_object(), sample, &error));
}

/* Checks that the samples are exactly 0..n-1, each in its cell, and returns n. */
static size_t count_samples(const char *path) {
    struct error error = {""};
    AUTO(result_free) struct result *result = result_read(path, &error);
    assert_string_equal(error.text, "");
    size_t count = 0;
    FOR_EACH (cell, result ? result->cells : NULL, result->count) {
        for (size_t j = 0; j < cell->sample_count; j++)
            assert_near(cell->samples[j].measures[MEASURE_TRAIN_S],
                        (double)(j * CELLS) + cell->params.batch - 1, 0);
        count += cell->sample_count;
    }
    return count;
}

/* Whenever the writer died, the disk has some rewrite of the result and some prefix of the journal.
 */
static void any_rewrite_and_any_prefix_lose_and_double_nothing(void **state) {
    (void)state;
    struct store store;
    struct error error;
    char *rewrites[SAMPLES];
    begin(&store, "a.json");
    for (int i = 0; i < SAMPLES; i++) {
        assert_true(result_write(store.result->document, "snapshot.json", &error));
        rewrites[i] = contents("snapshot.json");
        add_sample(&store, i);
        assert_int_equal(count_samples("a.json"), i + 1);
    }
    char *journal = contents("a.json.journal");
    struct random random = {31};
    for (int trial = 0; trial < 400; trial++) {
        size_t held = random_below(&random, SAMPLES), whole = 0;
        size_t length = random_below(&random, (uint32_t)strlen(journal) + 1);
        for (size_t i = 1; i <= length; i++)
            whole += journal[i] == '\n';
        write_file("b.json", rewrites[held], strlen(rewrites[held]));
        write_file("b.json.journal", journal, length);
        assert_int_equal(count_samples("b.json"), whole > held ? whole : held);
    }
    assert_true(store_end(&store, true, &error));
    store_close(&store);
    assert_false(g_file_test("a.json.journal", G_FILE_TEST_EXISTS));
    assert_int_equal(count_samples("a.json"), SAMPLES);
    for (int i = 0; i < SAMPLES; i++)
        free(rewrites[i]);
    free(journal);
}

static void a_replaced_result_ignores_the_old_journal(void **state) {
    (void)state;
    struct store store;
    begin(&store, "c.json");
    add_sample(&store, 0);
    char *journal = contents("c.json.journal");
    store_close(&store);
    begin(&store, "c.json");
    store_close(&store);
    write_file("c.json.journal", journal, strlen(journal));
    assert_int_equal(count_samples("c.json"), 0);
    free(journal);
}

static void damage_before_the_last_line_is_an_error(void **state) {
    (void)state;
    struct store store;
    struct error error;
    begin(&store, "d.json");
    add_sample(&store, 0);
    add_sample(&store, 1);
    store_close(&store);
    char *journal = contents("d.json.journal");
    journal[0] = '?';
    write_file("d.json.journal", journal, strlen(journal));
    assert_null(result_read("d.json", &error));
    assert_contains(error.text, "d.json.journal:1: the entry is damaged");
    free(journal);
}

static void a_cell_holds_the_medians_of_its_samples(void **state) {
    (void)state;
    json_t *cell = json_object();
    const double losses[] = {3, NAN, 1, 8};
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        json_t *sample =
            json_pack("{so sn}", "test_loss", json_from_number(losses[i]), "test_accuracy");
        record_update(cell, NULL, sample);
        json_decref(sample);
    }
    assert_near(json_get_number(cell, "test_loss"), 3, 0);
    assert_true(json_is_null(json_object_get(cell, "test_accuracy")));
    json_decref(cell);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_rewrite_and_any_prefix_lose_and_double_nothing),
        cmocka_unit_test(a_replaced_result_ignores_the_old_journal),
        cmocka_unit_test(damage_before_the_last_line_is_an_error),
        cmocka_unit_test(a_cell_holds_the_medians_of_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
