#include "../support/testing.h"

#include "base/program.h"
#include "base/random.h"
#include "base/text.h"
#include "process/launch.h"

/* Appends a word, each letter of which is quoted in one of the ways that suit it. */
static void add_random_word(struct random *random, char **line, json_t *words) {
    static const char letters[] = "a-=,;$`\\*# \t'\"";
    char word[8] = "";
    text_join(line, "", "%.*s''", (int)(1 + random_below(random, 3)), " \t ");
    for (size_t i = 0, length = random_below(random, sizeof word); i < length; i++) {
        char letter = word[i] = letters[random_below(random, sizeof letters - 1)];
        const char *quote = letter == '"' ? "'" : "\"";
        if (!strchr(" \t'\"", letter) && random_below(random, 2))
            quote = "";
        text_join(line, "", "%s%c%s", quote, letter, quote);
    }
    json_array_append_new(words, json_string(word));
}

static void a_command_line_splits_into_the_words_that_it_was_made_of(void **state) {
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        char *line = text_copy("");
        json_t *words = json_array();
        for (size_t count = random_below(&random, 5); count > 0; count--)
            add_random_word(&random, &line, words);
        json_t *split = program_split(line);
        assert_true(json_equal(split, words));
        text_join(&line, "", " \"open");
        assert_null(program_split(line));
        json_decref(split);
        json_decref(words);
        free(line);
    }
}

static void a_launchers_output_comes_down_to_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"srun: error: n2: task 1: Killed\n", "srun: error: n2: task 1: Killed"},
        {"-----\nadvice\n-----\n-----\nrank 1\ndied\n-----\n", "rank 1 died"},
        {"\nlibgomp: no memory\nmlpbench: rank 1: gone\n-----\nadvice\n-----\n",
         "libgomp: no memory; rank 1: gone"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *words = launch_last_words(cases[i][0]);
        assert_string_equal(words, cases[i][1]);
        free(words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_line_splits_into_the_words_that_it_was_made_of),
        cmocka_unit_test(a_launchers_output_comes_down_to_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
