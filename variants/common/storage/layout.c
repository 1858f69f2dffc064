#include "layout.h"

enum { WORD_BYTES = sizeof(uint32_t) };

/* A buffer that kernels write starts like a layer after ReLU, half zeros, for `auto` to try. */
static void load_row(const struct buffer *buffer, size_t row, float *values) {
    const size_t columns = buffer->shape.columns;
    for (size_t i = 0; buffer->pixels && i < columns; i++)
        values[i] = buffer->pixels[row * columns + i];
    for (size_t i = 0; !buffer->pixels && i < columns; i++)
        values[i] = (float)((uint32_t)(row * columns + i) * 0x9e3779b9U >> 31);
}

static size_t padded_bytes(const struct layout *layout, const float *values) {
    size_t bytes = catalog[layout->codec].bytes(layout->shape, values);
    return (bytes + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
}

/* A codec that saves nothing on a row of zeros is not tried on every row. */
static bool has_smaller_rows(const struct layout *layout, float *row) {
    memset(row, 0, layout->shape.columns * sizeof *row);
    return padded_bytes(layout, row) < layout->row_bytes;
}

static uint32_t chunk_rows(const struct buffer *buffer, size_t scratch_bytes) {
    size_t batches = scratch_bytes / sizeof(float) / buffer->shape.columns / buffer->batch;
    size_t rows = (batches ? batches : 1) * buffer->batch;
    return rows < buffer->rows ? (uint32_t)rows : buffer->rows;
}

void layout_plan(struct layout *layout, enum codec_number codec, const struct buffer *buffer,
                 size_t scratch_bytes, float *row) {
    *layout = (struct layout){
        .codec = codec, .kind = catalog[codec].kind, .shape = buffer->shape, .rows = buffer->rows};
    layout->row_bytes = padded_bytes(layout, NULL);
    layout->starts_at = layout->scratch_at = buffer->rows * layout->row_bytes;
    if (buffer->pixels && has_smaller_rows(layout, row)) {
        size_t packed = 0, starts = ((size_t)buffer->rows + 1) * WORD_BYTES;
        for (size_t i = 0; i < buffer->rows; i++) {
            load_row(buffer, i, row);
            packed += padded_bytes(layout, row);
        }
        if (packed + starts < layout->starts_at && packed / WORD_BYTES <= UINT32_MAX) {
            layout->row_bytes = 0;
            layout->starts_at = packed;
            layout->scratch_at = packed + starts;
        }
    }
    layout->chunk_rows = layout->kind == CODEC_GLOBAL ? chunk_rows(buffer, scratch_bytes) : 0;
    layout->bytes =
        layout->scratch_at + (size_t)layout->chunk_rows * buffer->shape.columns * sizeof(float);
}

bool layout_encode(const struct layout *layout, const struct buffer *buffer, uint8_t *memory,
                   float *rows) {
    const struct codec *codec = &catalog[layout->codec];
    const size_t columns = layout->shape.columns;
    uint32_t *starts = (uint32_t *)(memory + layout->starts_at);
    bool is_lossless = codec->is_exact || buffer->pixels;
    size_t at = 0;
    if (!layout->row_bytes)
        starts[0] = 0;
    for (size_t i = 0; i < layout->rows; i++) {
        load_row(buffer, i, rows);
        codec->encode(layout->shape, rows, memory + at);
        if (is_lossless && !codec->is_exact) {
            codec->decode(layout->shape, memory + at, rows + columns);
            is_lossless = memcmp((void *)rows, rows + columns, columns * sizeof *rows) == 0;
        }
        at += layout->row_bytes ? layout->row_bytes : padded_bytes(layout, rows);
        if (!layout->row_bytes)
            starts[i + 1] = (uint32_t)(at / WORD_BYTES);
    }
    return is_lossless;
}
