#include "../support/testing.h"

#include "dataset/array.h"
#include "dataset/csv_file.h"

enum { MOST_ROWS = 6, MOST_PIXELS = 24 };

struct images {
    uint32_t count, inputs, labels[MOST_ROWS];
    uint8_t pixels[MOST_ROWS * MOST_PIXELS];
};

static struct images make_images(struct random *random, uint32_t inputs) {
    struct images images = {.count = 1 + random_below(random, MOST_ROWS), .inputs = inputs};
    for (size_t i = 0; i < images.count; i++)
        images.labels[i] = random_below(random, DATASET_MOST_CLASSES);
    for (size_t i = 0; i < sizeof images.pixels; i++)
        images.pixels[i] = random_below(random, 2) ? (uint8_t)random_next(random) : 0;
    return images;
}

/* Release with free(). */
static char *write_csv(const struct images *images, struct random *random) {
    static const char *const separators[] = {",", ";", "\t", " ", "|", ", ", "  "};
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n"};
    static const char *const around[][2] = {{"", ""}, {"\"", "\""}, {"", ".0"}, {"+", "e0"}};
    const char *separator = PICK(random, separators), *ending = PICK(random, endings);
    char *text = text_copy(random_below(random, 2) ? "\xef\xbb\xbf" : "");
    bool has_header = random_below(random, 2);
    for (size_t i = 0; has_header && i <= images->inputs; i++)
        text_join(&text, "", "%s%s", i ? "p" : "Label", i < images->inputs ? separator : ending);
    for (size_t row = 0; row < images->count; row++) {
        for (size_t i = 0; i <= images->inputs; i++) {
            const char *const *wrap = PICK(random, around);
            text_join(&text, "", "%s%u%s%s", wrap[0],
                      i ? images->pixels[row * images->inputs + i - 1] : images->labels[row],
                      wrap[1], i < images->inputs ? separator : ending);
        }
    }
    return text;
}

static void csv_round_trips_in_any_dialect_and_damage_loses_no_row(void **state) {
    (void)state;
    struct random random = {31};
    for (int trial = 0; trial < 1500; trial++) {
        struct images images = make_images(&random, 3 + random_below(&random, MOST_PIXELS - 3));
        char *text = write_csv(&images, &random);
        struct csv_file file;
        struct error error;
        write_file("t.csv", text, strlen(text));
        if (!csv_file_read(&file, "t.csv", NULL, &error))
            fail_msg("%s in: %s", error.text, text);
        assert_int_equal(file.images.count, images.count);
        assert_int_equal(file.columns.inputs, images.inputs);
        assert_memory_equal(file.images.labels, images.labels, images.count * sizeof(uint32_t));
        assert_memory_equal(file.images.pixels, images.pixels,
                            (size_t)images.count * file.columns.inputs);
        csv_file_free(&file);

        char *digit = strpbrk(text + random_below(&random, (uint32_t)strlen(text)), "0123456789");
        if (digit) {
            *digit = '?';
            write_file("t.csv", text, strlen(text));
            assert_false(csv_file_read(&file, "t.csv", NULL, &error));
            assert_contains(error.text, "must be a whole number");
            csv_file_free(&file);
        }
        free(text);
    }
}

struct stored {
    uint8_t bytes[128 + 8 * MOST_ROWS * MOST_PIXELS];
    size_t size;
};

static bool read_npy(const struct stored *stored, uint8_t *pixels) {
    struct array array;
    struct error error;
    write_file("t.npy", stored->bytes, stored->size);
    bool ok = array_open(&array, SOURCE_NPY, SOURCE_TRAIN, "t.npy", &error) &&
              array_read(&array, &(struct dataset_part){.pixels = pixels}, &error);
    array_close(&array);
    return ok;
}

/* The images are 4 x 6. */
static void write_npy(struct stored *to, const struct images *images, struct random *random) {
    size_t width = 1U << random_below(random, 4), count = (size_t)images->count * MOST_PIXELS;
    bool big = random_below(random, 2), fortran = random_below(random, 2);
    *to = (struct stored){"\x93NUMPY\1", .size = 128 + count * width};
    to->bytes[8] = 118;
    sprintf((char *)to->bytes + 10,
            "{'descr': '%cu%zu', 'fortran_order': %s, 'shape': (%u, 4, 6), }", big ? '>' : '<',
            width, fortran ? "True" : "False", images->count);
    for (size_t i = 0; i < count; i++) {
        size_t place = fortran ? i / 24 + images->count * (i / 6 % 4 + 4 * (i % 6)) : i;
        to->bytes[128 + place * width + (big ? width - 1 : 0)] = images->pixels[i];
    }
}

static void npy_round_trips_in_any_layout_and_a_cut_one_is_refused(void **state) {
    (void)state;
    struct random random = {32};
    for (int trial = 0; trial < 1500; trial++) {
        struct images images = make_images(&random, MOST_PIXELS);
        struct stored stored;
        uint8_t pixels[sizeof images.pixels];
        write_npy(&stored, &images, &random);
        assert_true(read_npy(&stored, pixels));
        assert_memory_equal(pixels, images.pixels, (size_t)images.count * MOST_PIXELS);

        stored.size = random_below(&random, (uint32_t)stored.size);
        assert_false(read_npy(&stored, pixels));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_round_trips_in_any_dialect_and_damage_loses_no_row),
        cmocka_unit_test(npy_round_trips_in_any_layout_and_a_cut_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
