#include "../support/testing.h"

#include "dataset/stream.h"

#include <glib.h>
#include <zlib.h>

enum { MOST_BYTES = 3 << 20, NAME_BYTES = 60000 };

/* With a long name in its header, so that some header lies across the end of the reader's buffer.
 */
static void append_member(GByteArray *file, const uint8_t *plain, size_t size, int level) {
    static uint8_t name[NAME_BYTES], packed[2 * MOST_BYTES];
    memset(name, 'n', sizeof name - 1);
    gz_header header = {.name = name, .hcrc = level % 2};
    z_stream state = {.next_in = (uint8_t *)plain,
                      .avail_in = (unsigned)size,
                      .next_out = packed,
                      .avail_out = sizeof packed};
    deflateInit2(&state, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    deflateSetHeader(&state, &header);
    assert_int_equal(deflate(&state, Z_FINISH), Z_STREAM_END);
    g_byte_array_append(file, packed, (unsigned)state.total_out);
    deflateEnd(&state);
}

/* In pieces of any size. Returns whether the stream was sound. */
static bool read_all(uint8_t *bytes, size_t *size, struct random *random, struct error *error) {
    struct stream *stream = stream_open("file", error);
    *size = 0;
    for (size_t wanted = 0, got = 0; got == wanted; *size += got) {
        wanted = 1 + random_below(random, random_below(random, 2) ? 9 : MOST_BYTES / 4);
        got = stream_read(stream, bytes + *size, wanted);
    }
    bool is_sound = stream_is_sound(stream, error);
    stream_close(stream);
    return is_sound;
}

static void members_are_read_as_one_and_a_cut_is_named(void **state) {
    (void)state;
    static uint8_t plain[MOST_BYTES], seen[2 * MOST_BYTES];
    struct random random = {31};
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = i / 999 % 2 ? 0 : (uint8_t)random_next(&random);
    for (int trial = 0; trial < 16; trial++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        size_t size = 0, read_size;
        for (int member = 0; member <= trial; member++) {
            size_t more = member % 5 == 4 ? 0 : random_below(&random, MOST_BYTES / 16);
            append_member(file, plain + size, more, (int)random_below(&random, 3));
            size += more;
        }
        size_t whole = file->len;
        g_byte_array_append(file, (const uint8_t[8]){0}, trial % 2 ? 8 : 0); /* a tape's padding */
        struct error error;
        write_file("file", file->data, file->len);
        assert_true(read_all(seen, &read_size, &random, &error));
        assert_int_equal(read_size, size);
        assert_memory_equal(seen, plain, size);

        write_file("file", file->data, whole - 1 - random_below(&random, trial % 2 ? 8 : 9999));
        assert_false(read_all(seen, &read_size, &random, &error));
        assert_contains(error.text, "truncated");

        file->data[whole - 1 - random_below(&random, 8)] ^= 1; /* the checksum or the length */
        write_file("file", file->data, whole);
        assert_false(read_all(seen, &read_size, &random, &error));
        assert_contains(error.text, "damaged");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_read_as_one_and_a_cut_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
