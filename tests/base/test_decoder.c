#include "../support/testing.h"

#include "base/decoder.h"
#include "base/file.h"

static GString *random_text(struct random *random) {
    static const gunichar firsts[] = {0xa0, 0x410, 0x2018, 0x4e00, 0x1f600};
    GString *text = g_string_new("# ");
    uint32_t rarity = 1 + random_below(random, 200);
    for (size_t length = random_below(random, 300); length > 0; length--)
        g_string_append_unichar(text, random_below(random, rarity)
                                          ? ' ' + random_below(random, 95)
                                          : PICK(random, firsts) + random_below(random, 64));
    return text;
}

static void unicode_comes_back_whole_wherever_its_blocks_end(void **state) {
    (void)state;
    static const char *const savings[][2] = {
        {"UTF-8", ""}, {"UTF-8", "\ufeff"}, {"UTF-16LE", "\ufeff"}, {"UTF-16BE", "\ufeff"}};
    struct random random = {41};
    for (int trial = 0; trial < 2000; trial++) {
        const char *const *saving = PICK(&random, savings);
        g_autoptr(GString) text = random_text(&random), back = g_string_new("");
        g_autofree char *marked = g_strconcat(saving[1], text->str, NULL);
        size_t size;
        g_autofree char *bytes = g_convert(marked, -1, saving[0], "UTF-8", NULL, &size, NULL);
        struct decoder decoder = {0};
        struct error error;
        for (size_t at = 0, taken; at < size; at += taken) {
            taken = (at ? 1 : 64) + random_below(&random, 40);
            taken = MIN(taken, size - at);
            g_autofree char *piece =
                decoder_next(&decoder, bytes + at, taken, at + taken == size, &error);
            if (!piece)
                fail_msg("%s: %s in %s", saving[0], error.text, text->str);
            g_string_append(back, piece);
        }
        decoder_free(&decoder);
        assert_string_equal(back->str, text->str);
    }
}

#define BYTES(text) text, sizeof(text) - 1

static void a_file_is_read_as_text_or_named(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *text;
    } cases[] = {
        {BYTES(""), ""},
        {BYTES("a"), "a"},
        {BYTES("a\r\nb\rc\n\r"), "a\nb\nc\n\n"},
        {BYTES("caf\xe9\n"), "caf\u00e9\n"},
        {BYTES("a\0b"), NULL},
        {BYTES("\xff\xfe"
               "a\0b"),
         NULL},
        {BYTES("\xff\xfe"
               "a\0\0\xdc"
               "b\0"),
         NULL},
        {BYTES("caf\xc3\xa9 \xe2\x82"), NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        write_file("t.txt", cases[i].bytes, cases[i].size);
        g_autofree char *text = file_read_text("t.txt", 100, &error);
        if (g_strcmp0(text, cases[i].text) != 0)
            fail_msg("case %zu gave %s", i, text ? text : error.text);
        if (!text)
            assert_contains(error.text, "t.txt: ");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unicode_comes_back_whole_wherever_its_blocks_end),
        cmocka_unit_test(a_file_is_read_as_text_or_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
