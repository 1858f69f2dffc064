#include "../support/testing.h"

#include "common/storage/layout.h"

enum { TRIALS = 300, LONGEST_ROW = 900 };

static const struct row_shape any_shape = {1, 8, false};

/* Stretches of zeros and of other values, from one value long to longer than a run can be. */
static float *draw_row(struct random *random, struct row_shape *shape, bool with_oddities) {
    static const uint32_t stretches[] = {1, 2, 40, 700};
    const float oddities[] = {NAN, INFINITY, -0.0F, 0x1p-140F, 3e38F};
    const bool has_bytes = random_below(random, 2);
    *shape = (struct row_shape){1 + (uint32_t)random_below(random, LONGEST_ROW),
                                has_bytes ? 255 : 8, has_bytes};
    float *values = memory_zeroed(shape->columns, sizeof *values);
    const uint32_t longest = PICK(random, stretches);
    bool is_zero = random_below(random, 2);
    for (size_t i = 0, left = 0; i < shape->columns; i++, left--) {
        if (left == 0) {
            left = 1 + random_below(random, longest);
            is_zero = !is_zero;
        }
        if (!is_zero)
            values[i] = has_bytes ? (float)(1 + random_below(random, 255))
                        : with_oddities && random_below(random, 20) == 0
                            ? PICK(random, oddities)
                            : (float)(8 * random_unit(random));
    }
    return values;
}

/* Each piece of memory has exactly the size promised, so that ASan sees any overrun. */
static float *round_trip(const struct codec *codec, struct row_shape shape, const float *values) {
    size_t bytes = codec->bytes(shape, values);
    assert_true(bytes <= codec->bytes(shape, NULL));
    uint8_t *code = memory_checked(malloc(bytes));
    float *back = memory_zeroed(shape.columns, sizeof *back);
    memset(code, 0xff, bytes);
    memset(back, 0xff, shape.columns * sizeof *back);
    codec->encode(shape, values, code);
    codec->decode(shape, code, back);
    free(code);
    return back;
}

static void an_exact_codec_returns_every_bit_and_no_other_claims_to(void **state) {
    (void)state;
    for (const struct codec *codec = catalog; codec < catalog + CODEC_COUNT; codec++) {
        struct random random = {1};
        bool is_exact = true;
        for (int trial = 0; trial < TRIALS; trial++) {
            struct row_shape shape;
            float *values = draw_row(&random, &shape, true);
            float *back = round_trip(codec, shape, values);
            for (size_t i = 0; i < shape.columns; i++)
                is_exact &= codec_bits_of(back[i]) == codec_bits_of(values[i]);
            free(values);
            free(back);
        }
        assert_int_equal(is_exact, codec->is_exact);
    }
}

static double allowed_error(enum codec_number codec, struct row_shape shape, const float *values,
                            size_t i) {
    double largest = 0;
    for (size_t k = i / 32 * 32; k < i / 32 * 32 + 32 && k < shape.columns; k++)
        largest = fmax(largest, values[k]);
    return codec == CODEC_u4             ? shape.most / 30
           : codec == CODEC_block_scaled ? largest / 30
           : shape.has_bytes             ? 0
           : codec == CODEC_u8           ? shape.most / 510
           : codec == CODEC_bf16         ? values[i] * 0x1p-8
                                         : fmax(values[i] * 0x1p-11, 0x1p-25);
}

static void a_lossy_codec_is_within_half_a_step_and_keeps_zeros(void **state) {
    (void)state;
    const enum codec_number lossy[] = {CODEC_fp16, CODEC_bf16, CODEC_u8, CODEC_u4,
                                       CODEC_block_scaled};
    struct random random = {2};
    for (int trial = 0; trial < TRIALS; trial++) {
        const enum codec_number codec = PICK(&random, lossy);
        struct row_shape shape;
        float *values = draw_row(&random, &shape, false);
        float *back = round_trip(&catalog[codec], shape, values);
        for (size_t i = 0; i < shape.columns; i++)
            assert_near(back[i], values[i],
                        values[i] == 0 ? 0 : 1.0001 * allowed_error(codec, shape, values, i));
        free(values);
        free(back);
    }
}

static void a_fixed_range_clamps(void **state) {
    (void)state;
    assert_int_equal(u8_encode(any_shape, 9), 255);
    assert_int_equal(u4_encode(any_shape, INFINITY), 15);
    assert_int_equal(u4_encode(any_shape, NAN), 0);
}

static void every_fp16_has_its_ieee_value_and_ties_go_to_even(void **state) {
    (void)state;
    for (uint32_t code = 0; code < 0x7c00; code++) {
        int exponent = (int)(code >> 10);
        double step = ldexp(1, (exponent ? exponent : 1) - 25);
        double value = step * ((code & 0x3ff) + (exponent ? 0x400 : 0));
        float halfway = (float)(value + step / 2);
        assert_near(fp16_decode(any_shape, code), value, 0);
        assert_int_equal(fp16_encode(any_shape, nextafterf(halfway, 0)), code);
        assert_int_equal(fp16_encode(any_shape, halfway), code + code % 2);
        assert_int_equal(fp16_encode(any_shape, nextafterf(halfway, INFINITY)), code + 1);
    }
    assert_true(isinf(fp16_decode(any_shape, fp16_encode(any_shape, 1e9F))));
    assert_true(isnan(fp16_decode(any_shape, fp16_encode(any_shape, NAN))));
}

typedef void encoder(struct row_shape, const float *, uint8_t *, struct lane);
typedef void decoder(struct row_shape, const uint8_t *, float *, struct lane);

/* The lanes run last to first, since on a GPU they have no order. */
static void check_lanes(const struct codec *codec, encoder *encode, decoder *decode) {
    static const uint32_t counts[] = {2, 5, 32, 256};
    struct random random = {3};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct row_shape shape;
        const uint32_t count = PICK(&random, counts);
        float *values = draw_row(&random, &shape, false);
        float *expected = round_trip(codec, shape, values);
        uint8_t *code = memory_zeroed(codec->bytes(shape, values), 1);
        for (uint32_t i = count; i-- > 0;)
            encode(shape, values, code, (struct lane){i, count});
        memset(values, 0xff, shape.columns * sizeof *values);
        for (uint32_t i = count; i-- > 0;)
            decode(shape, code, values, (struct lane){i, count});
        assert_memory_equal(values, expected, shape.columns * sizeof *values);
        free(values);
        free(expected);
        free(code);
    }
}

static void many_lanes_give_what_one_does(void **state) {
    (void)state;
#define CHECK_LANES(name) check_lanes(&catalog[CODEC_##name], name##_encode, name##_decode);
    LOCAL_CODECS(CHECK_LANES)
    GLOBAL_CODECS(CHECK_LANES)
}

static void check_layout(enum codec_number codec, const struct buffer *buffer,
                         size_t scratch_bytes) {
    const size_t columns = buffer->shape.columns;
    float *rows = memory_zeroed(2 * columns, sizeof *rows);
    struct layout layout;
    layout_plan(&layout, codec, buffer, scratch_bytes, rows);
    assert_true(layout.bytes - layout.scratch_at <= scratch_bytes ||
                layout.chunk_rows <= buffer->batch);
    assert_true(layout.chunk_rows % buffer->batch == 0 || layout.chunk_rows == buffer->rows);
    uint8_t *memory = memory_zeroed(layout.scratch_at, 1);
    bool said_lossless = layout_encode(&layout, buffer, memory, rows), is_lossless = true;
    for (size_t row = 0; row < buffer->rows; row++) {
        catalog[codec].decode(buffer->shape, memory + layout_start(&layout, memory, row), rows);
        for (size_t i = 0; i < columns; i++)
            is_lossless &= rows[i] == (float)buffer->pixels[row * columns + i];
    }
    assert_int_equal(layout_start(&layout, memory, buffer->rows), layout.starts_at);
    assert_int_equal(said_lossless, is_lossless);
    assert_true(is_lossless || codec == CODEC_u4 || codec == CODEC_block_scaled);
    free(rows);
    free(memory);
}

static void a_layout_holds_every_row_and_knows_whether_it_lost_any(void **state) {
    (void)state;
    struct random random = {4};
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint32_t columns = 1 + (uint32_t)random_below(&random, 70);
        const uint32_t rows = 1 + (uint32_t)random_below(&random, 30);
        const uint32_t count = rows * columns, sparseness = 1 + random_below(&random, 6);
        uint8_t *pixels = memory_zeroed(count, 1);
        for (size_t i = 0; i < count; i++)
            pixels[i] = random_below(&random, sparseness) ? 0 : 255;
        pixels[count - 1] = random_below(&random, 2) ? 255 : 100; /* all that u4 can lose */
        const struct buffer buffer = {
            {columns, 255, true}, rows, 1 + (uint32_t)random_below(&random, rows), pixels};
        const enum codec_number built_in[] = {CODEC_fp32,
                                              CODEC_fp16,
                                              CODEC_bf16,
                                              CODEC_u8,
                                              CODEC_u4,
                                              CODEC_block_scaled,
                                              CODEC_zero_suppressed,
                                              CODEC_zero_runs};
        for (size_t i = 0; i < COUNT_OF(built_in); i++)
            check_layout(built_in[i], &buffer, random_below(&random, 4000));
        free(pixels);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_codec_returns_every_bit_and_no_other_claims_to),
        cmocka_unit_test(a_lossy_codec_is_within_half_a_step_and_keeps_zeros),
        cmocka_unit_test(a_fixed_range_clamps),
        cmocka_unit_test(every_fp16_has_its_ieee_value_and_ties_go_to_even),
        cmocka_unit_test(many_lanes_give_what_one_does),
        cmocka_unit_test(a_layout_holds_every_row_and_knows_whether_it_lost_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
