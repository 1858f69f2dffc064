#include "../support/testing.h"

#include "plan/spec.h"
#include "plan/values.h"

static void lists_mean_what_was_typed(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"batch", "4,8 , 16,", "[4, 8, 16]"},
        {"batch", "[4; 8\t16|4]", "[4, 8, 16]"},
        {"batch", "\"1,128\"", "[1, 128]"},
        {"batch", "'4', \"8\"", "[4, 8]"},
        {"batch", "6e4 64.0", "[60000, 64]"},
        {"seed", "0..2, 9007199254740991", "[0, 1, 2, 9007199254740991]"},
        {"learning_rate", "0.01,0.1,1e-2, .5 2", "[0.01, 0.1, 0.5, 2.0]"},
        {"learning_rate", "0.1,1,10", "[0.1, 1.0, 10.0]"},
        {"learning_rate", "10,1,1e-1", "[10.0, 1.0, 0.1]"},
        {"learning_rate", "2,1,0.5,4", "[2.0, 1.0, 0.5, 4.0]"},
        {"target_accuracy", "90,95,99", "[0.9, 0.95, 0.99]"},
        {"learning_rate", "1,0.5", "[1.0, 0.5]"},
        {"train_samples", "ALL, 10", "[\"all\", 10]"},
        {"precision", "FP32 bf16", "[\"fp32\", \"bf16\"]"},
        {"variant", "v1 V3; cublas", "[\"v1\", \"V3\", \"cublas\"]"},
        {"variant", "./my dir/a.so, v1", "[\"./my dir/a.so\", \"v1\"]"},
        {"dataset", "my data, \"a, b\"", "[\"my data\", \"a, b\"]"},
        {"learning_rate", "0.125..2/5, 0.5, 8", "[0.125, 0.25, 0.5, 1.0, 2.0, 8.0]"},
        {"learning_rate", "1..2/3", "[1.0, 1.414214, 2.0]"},
        {"target_accuracy", "25%..100%/3", "[0.25, 0.5, 1.0]"},
        {"max_noise", "2.5 %", "[0.025]"},
        {"budget", "2 min", "[120.0]"},
        {"max_memory", "1.5GiB", "[1610612736.0]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {""};
        json_t *values = values_parse(keys_find(cases[i][0]), cases[i][1], &error);
        char *text = json_to_text(values);
        assert_string_equal(values ? text : error.text, cases[i][2]);
        free(text);
        json_decref(values);
    }
}

static void bad_lists_get_their_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"batch", " , ", "has no value"},
        {"batch", "0", "from 1 to"},
        {"batch", "1.5", "whole number"},
        {"batch", "0x10", "must be a number"},
        {"batch", "8..4", "backwards"},
        {"batch", "1..1024/11", "no geometric range"},
        {"learning_rate", "0.1..1", "needs a count"},
        {"learning_rate", "0.1..1/1", "needs a count"},
        {"learning_rate", "0.1..1/2.5", "needs a count"},
        {"learning_rate", "0.1..1/100001", "from 2 to 100000"},
        {"learning_rate", "1..0.1/3", "must rise"},
        {"learning_rate", "0..1/3", "from 1e-09"},
        {"learning_rate", "1..1.00001/50", "too small"},
        {"batch", "1.024", "ambiguous"},
        {"train_samples", "60,000", "thousands"},
        {"train_samples", "60 000", "thousands"},
        {"seed", "9007199254740992", "from 0 to 9007199254740991"},
        {"seed", "0..9007199254740991", "limit of 100000"},
        {"learning_rate", "0,01", "ambiguous"},
        {"learning_rate", "1,5", "ambiguous"},
        {"learning_rate", "1,5e-3", "ambiguous"},
        {"learning_rate", "0.1,0,5", "ambiguous"},
        {"learning_rate", "0.1,1,05", "ambiguous"},
        {"learning_rate", "0.1; 1,5", "ambiguous"},
        {"learning_rate", "0.1, 1,5, 2", "ambiguous"},
        {"learning_rate", "1,000.5", "ambiguous"},
        {"target_accuracy", "97,5,98,5", "ambiguous"},
        {"learning_rate", "nan", "must be a number"},
        {"learning_rate", "1e999", "from 1e-09"},
        {"precision", "fp23", "did you mean"},
        {"max_noise", "0.02", "percent sign"},
        {"repeats", "3, 4", "one value"},
        {"max_memory", "512", "needs a unit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {""};
        assert_null(values_parse(keys_find(cases[i][0]), cases[i][1], &error));
        assert_contains(error.text, cases[i][2]);
    }
}

static void a_geometric_range_has_its_ends_and_even_steps(void **state) {
    (void)state;
    struct random random = {13};
    for (int trial = 0; trial < 300; trial++) {
        double first = (1 + random_below(&random, 999)) / 1e6;
        double last = (2 + random_below(&random, 9999)) / 1e3;
        size_t count = 2 + random_below(&random, 200);
        char *text = text_format("%g..%g/%zu", first, last, count);
        struct error error;
        json_t *values = values_parse(keys_find("learning_rate"), text, &error);
        assert_int_equal(json_array_size(values), count);
        assert_true(json_real_value(json_array_get(values, 0)) == first);
        assert_true(json_real_value(json_array_get(values, count - 1)) == last);
        for (size_t i = 0; i < count; i++) {
            double share = log(json_real_value(json_array_get(values, i)) / first);
            assert_true(fabs(share - log(last / first) * (double)i / (double)(count - 1)) < 1e-6);
        }
        json_decref(values);
        free(text);
    }
}

/* The same sweep in a random style. *line is where its last key is. */
static char *styled_sweep(struct random *random, const uint32_t *batches, size_t count, int *line) {
    static const char *const ends[] = {"\n", "\r\n", "\r"}, *const gaps[] = {"", " ", "\t",
                                                                             "\u00a0"};
    static const char *const keys_typed[] = {"batch", "BATCH", "Batch"}, *const signs[] = {"=",
                                                                                           ":"};
    static const char *const commas[] = {",", ", ", " ", "; ", "\t"}, *const marks[] = {
                                                                          "", "\xef\xbb\xbf"};
    static const char *const tails[] = {"", " # four = 4", "\t; [not a section]", ","};
    const char *end = PICK(random, ends), *comma = PICK(random, commas);
    char *text = text_format("%s%s[ a long name ]%s", PICK(random, marks), PICK(random, gaps), end);
    for (*line = 2; random_below(random, 2); ++*line)
        text_join(&text, "", "%s%s%s", PICK(random, gaps), random_below(random, 2) ? "# note" : "",
                  end);
    text_join(&text, "", "%s%s%s%s%s", PICK(random, gaps), PICK(random, keys_typed),
              PICK(random, gaps), PICK(random, signs), PICK(random, gaps));
    for (size_t i = 0; i < count; i++)
        text_join(&text, i ? comma : "", "%u", batches[i]);
    text_join(&text, "", "%s%s", PICK(random, tails), random_below(random, 2) ? end : "");
    return text;
}

static void style_never_changes_the_meaning(void **state) {
    (void)state;
    struct random random = {11};
    for (int trial = 0; trial < 500; trial++) {
        uint32_t batches[300];
        size_t count = 1 + random_below(&random, COUNT_OF(batches));
        for (size_t i = 0; i < count; i++)
            batches[i] = (i ? batches[i - 1] : 0) + 1 + random_below(&random, 50);
        int line;
        char *text = styled_sweep(&random, batches, count, &line),
             *where = text_format("s.conf:%d", line);
        write_file("s.conf", text, strlen(text));
        struct spec spec = {0};
        struct error error;
        assert_true(spec_read_file(&spec, "s.conf", &error));
        assert_true(spec.count == 1 && spec.sections[0].count == 1);
        const struct spec_entry *entry = spec.sections[0].entries;
        assert_string_equal(entry->where, where);
        json_t *values = values_parse(keys_find(entry->key), entry->value, &error);
        assert_int_equal(json_array_size(values), count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(json_integer_value(json_array_get(values, i)), batches[i]);
        json_decref(values);
        spec_free(&spec);
        free(text);
        free(where);
    }
}

static void noise_is_read_or_refused_by_name(void **state) {
    (void)state;
    static const char *const pieces[] = {"[",  "]", "[a]\n", "\n", "\r",   "=",    "k=",  " ",
                                         "#",  ";", ",",     "\"", "'",    "1",    "0",   ".",
                                         "..", "e", "%",     "-",  "\xff", "\xc2", "all", "/"};
    struct random random = {12};
    for (int trial = 0; trial < 3000; trial++) {
        char *text = text_copy("");
        for (uint32_t i = random_below(&random, 14); i > 0; i--)
            text_join(&text, "", "%s", PICK(&random, pieces));
        write_file("noise.conf", text, strlen(text));
        struct spec spec = {0};
        struct error error = {""};
        if (!spec_read_file(&spec, "noise.conf", &error))
            assert_contains(error.text, "noise.conf");
        const struct key *key = &keys[random_below(&random, (uint32_t)key_count)];
        json_t *values = values_parse(key, text, &error), *value;
        size_t i;
        json_array_foreach (values, i, value)
            assert_true(json_is_string(value) || (json_number_value(value) >= key->least &&
                                                  json_number_value(value) <= key->most));
        json_t *printable = json_from_text(text);
        assert_non_null(printable);
        json_decref(printable);
        json_decref(values);
        spec_free(&spec);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_mean_what_was_typed),
        cmocka_unit_test(bad_lists_get_their_cause),
        cmocka_unit_test(a_geometric_range_has_its_ends_and_even_steps),
        cmocka_unit_test(style_never_changes_the_meaning),
        cmocka_unit_test(noise_is_read_or_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
