#include "catalog.h"

#include "common/wide.h"

static const struct lane only_lane = {0, 1};

#define ROWS_OF_ELEMENTS(name)                                                                     \
    static size_t name##_bytes(struct row_shape shape, const float *values) {                      \
        (void)values;                                                                              \
        return ((size_t)shape.columns * name##_BITS + 7) / 8;                                      \
    }                                                                                              \
    WIDE static void name##_encode_row(struct row_shape shape, const float *restrict values,       \
                                       uint8_t *restrict code) {                                   \
        for (size_t i = 0; i < shape.columns; i++)                                                 \
            codec_put_code(code, i, name##_BITS, name##_encode(shape, values[i]));                 \
    }                                                                                              \
    WIDE static void name##_decode_row(struct row_shape shape, const uint8_t *restrict code,       \
                                       float *restrict values) {                                   \
        for (size_t i = 0; i < shape.columns; i++)                                                 \
            values[i] = name##_decode(shape, codec_get_code(code, i, name##_BITS));                \
    }

#define ROWS_ON_ONE_LANE(name)                                                                     \
    WIDE static void name##_encode_row(struct row_shape shape, const float *restrict values,       \
                                       uint8_t *restrict code) {                                   \
        name##_encode(shape, values, code, only_lane);                                             \
    }                                                                                              \
    WIDE static void name##_decode_row(struct row_shape shape, const uint8_t *restrict code,       \
                                       float *restrict values) {                                   \
        name##_decode(shape, code, values, only_lane);                                             \
    }

ELEMENT_CODECS(ROWS_OF_ELEMENTS)
LOCAL_CODECS(ROWS_ON_ONE_LANE)
GLOBAL_CODECS(ROWS_ON_ONE_LANE)

#define ENTRY(name, kind)                                                                          \
    [CODEC_##name] = {                                                                             \
        #name, kind, name##_IS_EXACT, name##_bytes, name##_encode_row, name##_decode_row},
#define ELEMENT_ENTRY(name) ENTRY(name, CODEC_ELEMENT)
#define LOCAL_ENTRY(name) ENTRY(name, CODEC_LOCAL)
#define GLOBAL_ENTRY(name) ENTRY(name, CODEC_GLOBAL)

const struct codec catalog[CODEC_COUNT] = {ELEMENT_CODECS(ELEMENT_ENTRY) LOCAL_CODECS(LOCAL_ENTRY)
                                               GLOBAL_CODECS(GLOBAL_ENTRY)};
