/* Every codec, as the host calls it: a whole row at a time. */
#pragma once

#include "codecs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum codec_kind { CODEC_ELEMENT, CODEC_LOCAL, CODEC_GLOBAL };

/* codecs.h, which the Makefile writes from the three folders, has a list for each kind. */
#define ALL_CODECS(X) ELEMENT_CODECS(X) LOCAL_CODECS(X) GLOBAL_CODECS(X)
#define CODEC_NUMBER(name) CODEC_##name,
enum codec_number { ALL_CODECS(CODEC_NUMBER) CODEC_COUNT };

struct codec {
    const char *name;
    enum codec_kind kind;
    bool is_exact;
    size_t (*bytes)(struct row_shape shape, const float *values);
    void (*encode)(struct row_shape shape, const float *values, uint8_t *code);
    void (*decode)(struct row_shape shape, const uint8_t *code, float *values);
};

extern const struct codec catalog[CODEC_COUNT];

#ifdef __cplusplus
}
#endif
