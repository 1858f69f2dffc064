#include "../support/testing.h"

#include "dataset/array.h"

#include <zlib.h>

enum { HEADER = 16, MOST_SIDE = 9, MOST_BYTES = HEADER + MOST_SIDE * MOST_SIDE * MOST_SIDE };

struct images {
    uint8_t plain[MOST_BYTES], stored[2 * MOST_BYTES];
    size_t plain_size, stored_size;
};

static void make_images(struct images *images, struct random *random) {
    *images = (struct images){.plain = {0, 0, 8, 3}, .plain_size = 1};
    for (size_t i = 7; i < HEADER; i += 4) {
        images->plain[i] = (uint8_t)(1 + random_below(random, MOST_SIDE));
        images->plain_size *= images->plain[i];
    }
    images->plain_size += HEADER;
    for (size_t i = HEADER; i < images->plain_size; i++)
        images->plain[i] = (uint8_t)random_next(random);
    gzFile stream = gzopen("images", random_below(random, 2) ? "wb" : "wbT");
    gzwrite(stream, images->plain, (unsigned)images->plain_size);
    gzclose(stream);
    FILE *file = memory_checked(fopen("images", "rb"));
    images->stored_size = fread(images->stored, 1, sizeof images->stored, file);
    fclose(file);
}

/* The pixels, or NULL. Release with free(). */
static uint8_t *read_images(size_t *size, struct error *error) {
    struct array file;
    uint8_t *pixels = NULL;
    if (array_open(&file, SOURCE_IDX, SOURCE_TRAIN, "images", error)) {
        *size = (size_t)file.count * file.item_values;
        pixels = memory_zeroed(*size, 1);
        if (!array_read(&file, &(struct dataset_part){.pixels = pixels}, error)) {
            free(pixels);
            pixels = NULL;
        }
    }
    array_close(&file);
    return pixels;
}

static void whole_files_round_trip_and_cut_ones_are_named(void **state) {
    (void)state;
    struct random random = {21};
    for (int trial = 0; trial < 400; trial++) {
        struct images images;
        struct error error;
        size_t size = 0;
        make_images(&images, &random);
        uint8_t *pixels = read_images(&size, &error);
        assert_int_equal(size, images.plain_size - HEADER);
        assert_memory_equal(pixels, images.plain + HEADER, size);
        free(pixels);

        size_t cut = trial % 2 ? 1 + random_below(&random, 9)
                               : 1 + random_below(&random, (uint32_t)images.stored_size - 1);
        write_file("images", images.stored, images.stored_size - cut);
        assert_null(read_images(&size, &error));
        assert_contains(error.text, "truncated");
    }
}

static void a_damaged_header_or_gzip_stream_never_changes_the_pixels(void **state) {
    (void)state;
    struct random random = {22};
    for (int trial = 0; trial < 1500; trial++) {
        struct images images;
        struct error error;
        size_t size = 0;
        make_images(&images, &random);
        bool gzipped = images.stored[0] != 0;
        images.stored[random_below(&random, gzipped ? (uint32_t)images.stored_size : HEADER)] ^=
            (uint8_t)(1 + random_below(&random, 255));
        write_file("images", images.stored, images.stored_size);
        uint8_t *pixels = read_images(&size, &error);
        if (pixels)
            assert_memory_equal(pixels, images.plain + HEADER, images.plain_size - HEADER);
        else
            assert_contains(error.text, "images: ");
        free(pixels);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_files_round_trip_and_cut_ones_are_named),
        cmocka_unit_test(a_damaged_header_or_gzip_stream_never_changes_the_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
