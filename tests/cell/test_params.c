#include "../support/testing.h"

#include "base/array.h"
#include "cell/params.h"
#include "plan/values.h"

#include <glib.h>

static void a_default_is_what_its_text_is_parsed_to(void **state) {
    (void)state;
    FOR_EACH (key, keys, key_count) {
        json_auto_t *parsed = values_or_default(NULL, key);
        struct cell_params params = params_default();
        if (parsed && key->field != FIELD_NONE)
            assert_true(params_set(&params, key, json_array_get(parsed, 0)));
        assert_true(params_is_default(&params, key));
    }
}

/* A new reference to any value that the key can have. */
static json_t *draw_value(struct random *random, const struct key *key) {
    json_auto_t *words = values_of_words(key->words);
    uint32_t count = (uint32_t)json_array_size(words);
    if (count > 0 && (key->type == KEY_CHOICE || random_below(random, 4) == 0))
        return json_incref(json_array_get(words, random_below(random, count)));
    if (key->field == FIELD_TEXT)
        return json_sprintf("text%u", random_below(random, 3));
    double number = key->least + (key->most - key->least) * random_below(random, 1025) / 1024;
    number = fmin(key->most, number);
    return key->field == FIELD_REAL ? json_real(number) : json_integer((json_int_t)number);
}

/* So no two rows fill one field, and no field is too narrow for its bounds. */
static void a_value_changes_its_own_key_and_groups_alone(void **state) {
    (void)state;
    struct random random = {15};
    struct cell_params params = params_default();
    for (int trial = 0; trial < 3000; trial++) {
        const struct key *key = &keys[random_below(&random, (uint32_t)key_count)];
        if (key->field == FIELD_NONE)
            continue;
        struct cell_params before = params;
        json_auto_t *value = draw_value(&random, key);
        json_auto_t *old = params_get(&params, key);
        assert_true(params_set(&params, key, value));
        json_auto_t *got = params_get(&params, key);
        assert_true(json_equal(got, value));
        FOR_EACH (other, keys, key_count)
            assert_true(other == key || params_text(&params, other) == params_text(&before, other));
        unsigned mask = random_below(&random, 2 * AFFECTS_MEASURING);
        assert_int_equal(params_group(&params, mask) != params_group(&before, mask),
                         (key->affects & mask) && !json_equal(old, value));
    }
}

static void a_value_that_the_key_cannot_have_is_not_taken(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"batch", "0"},       {"batch", "1.5"},        {"batch", "\"64\""}, {"hidden", "1e300"},
        {"load", "\"none\""}, {"load", "1"},           {"variant", "7"},    {"seed", "null"},
        {"ranks", "[2]"},     {"target_accuracy", "2"}};
    FOR_EACH (each, cases, COUNT_OF(cases)) {
        json_auto_t *value = json_loads((*each)[1], JSON_DECODE_ANY, NULL);
        struct cell_params params = params_default();
        assert_false(params_set(&params, keys_find((*each)[0]), value));
        assert_true(params_is_default(&params, keys_find((*each)[0])));
    }
}

static void equal_settings_are_one_list(void **state) {
    (void)state;
    const struct setting *first = settings_with(NULL, "a", "1");
    const struct setting *both = settings_with(first, "b", "2");
    assert_ptr_equal(settings_with(both, "b", NULL), first);
    assert_ptr_equal(settings_with(settings_with(both, "a", "3"), "a", "1"), both);
    assert_string_equal(settings_label(settings_with(both, "a", "3")), "a=3 b=2");
    assert_null(settings_get(first, "b"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_default_is_what_its_text_is_parsed_to),
        cmocka_unit_test(a_value_changes_its_own_key_and_groups_alone),
        cmocka_unit_test(a_value_that_the_key_cannot_have_is_not_taken),
        cmocka_unit_test(equal_settings_are_one_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
