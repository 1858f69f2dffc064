#include "dataset/csv_rows.h"

#include "base/decoder.h"
#include "base/memory.h"
#include "base/text.h"
#include "dataset/dataset.h"
#include "dataset/stream.h"

#include <csv.h>
#include <math.h>

enum {
    BLOCK_BYTES = 1 << 16,
    MOST_FIELD_BYTES = 1 << 16,
    MOST_FIELDS = DATASET_MOST_PIXELS + 2, /* with a label and an index */
    MOST_TEXT_BYTES = 100,
    MOST_BYTES_A_FIELD = 128, /* on average */
    TELLING_BYTES = 64 << 20, /* enough to judge the rest of a file by */
};

struct splitter {
    bool (*take)(void *user, const struct csv_row *row, struct error *error);
    void *user;
    struct error *error;
    bool ok, runs_of_spaces, follows_return;
    size_t column, room, all_fields;
    struct csv_row row;
};

char **csv_rows_spell(const struct csv_row *row) {
    char **texts = memory_zeroed(row->count + 1, sizeof *texts);
    for (size_t i = 0, next = 0; i < row->count; i++)
        texts[i] =
            row->fields[i] >= 0
                ? text_format("%d", row->fields[i])
                : text_copy(row->fields[i] == CSV_ROWS_EMPTY ? "" : row->texts->pdata[next++]);
    return texts;
}

static int32_t value_of(char *text) {
    text = text_trim(text);
    if (!*text)
        return CSV_ROWS_EMPTY;
    char *end;
    double number = strtod(text, &end);
    if (*end || strpbrk(text, "xX")) /* "0x1" is a pixel's name */
        return CSV_ROWS_TEXT;
    return number >= 0 && number <= INT32_MAX && number == floor(number) ? (int32_t)number
                                                                         : CSV_ROWS_OTHER_NUMBER;
}

static __attribute__((noinline)) void take_any_field(struct splitter *self, char *text,
                                                     size_t size) {
    struct csv_row *row = &self->row;
    int32_t value = size > 0 ? value_of(text) : CSV_ROWS_EMPTY;
    bool is_padding = self->runs_of_spaces &&
                      (value == CSV_ROWS_EMPTY || (self->column == 0 && strcmp(text, "#") == 0));
    if (!self->ok || is_padding)
        return;
    if (self->column == MOST_FIELDS) {
        self->ok =
            error_set(self->error, "the row is over the limit of %d pixels", DATASET_MOST_PIXELS);
        return;
    }
    if (self->column == self->room) {
        self->room = MIN(2 * self->room + 1024, MOST_FIELDS);
        row->fields = memory_resize(row->fields, self->room, sizeof *row->fields);
    }
    if (value < CSV_ROWS_EMPTY)
        g_ptr_array_add(row->texts,
                        g_utf8_make_valid(text, (gssize)strnlen(text, MOST_TEXT_BYTES)));
    row->fields[self->column++] = value;
    if (value != CSV_ROWS_EMPTY)
        row->count = self->column;
}

/* Nearly every field is a few digits, so this is where the time goes. */
static void take_field(void *field, size_t size, void *user) {
    struct splitter *self = user;
    const char *text = field;
    int32_t value = 0;
    size_t digits = 0;
    for (; digits < size && digits < 9 && text[digits] >= '0' && text[digits] <= '9'; digits++)
        value = value * 10 + (text[digits] - '0');
    if (size > 0 && digits == size && self->column < self->room) {
        self->row.fields[self->column++] = value;
        self->row.count = self->column;
    } else {
        take_any_field(self, field, size);
    }
}

static void take_row(int ending, void *user) {
    struct splitter *self = user;
    bool ends_crlf = ending == '\n' && self->follows_return && self->column == 0;
    if (self->ok && self->row.count > 0)
        self->ok = self->take(self->user, &self->row, self->error);
    self->row.line += self->ok && !ends_crlf;
    self->follows_return = ending == '\r';
    self->all_fields += self->row.count;
    self->column = self->row.count = 0;
    g_ptr_array_set_size(self->row.texts, 0);
}

/* The first that is about as common as any, so that decimal commas and padding do not win. */
static unsigned char separator_of(const char *text) {
    static const unsigned char separators[] = "\t;|,";
    size_t counts[UINT8_MAX + 1] = {0}, most = 0;
    for (; *text; text++)
        counts[(unsigned char)*text]++;
    for (const unsigned char *each = separators; *each; each++)
        most = counts[*each] > most ? counts[*each] : most;
    for (const unsigned char *each = separators; *each && 16 * most > counts[' ']; each++)
        if (2 * counts[*each] >= most)
            return *each;
    return ' ';
}

static bool parse_block(struct csv_parser *parser, struct splitter *self, const char *block) {
    size_t size = strlen(block);
    if (csv_parse(parser, block, size, take_field, take_row, self) != size && self->ok)
        return error_set(self->error, "a quotation mark is out of place");
    return self->ok && (csv_get_buffer_size(parser) <= MOST_FIELD_BYTES ||
                        error_set(self->error,
                                  "a field is over the limit of %d bytes; is a "
                                  "quotation mark not closed?",
                                  MOST_FIELD_BYTES));
}

static bool parse(struct csv_parser *parser, struct splitter *self, struct decoder *decoder,
                  struct stream *stream, size_t file_bytes) {
    char block[BLOCK_BYTES + 1] = "";
    for (size_t done = 0, size = BLOCK_BYTES; size == BLOCK_BYTES; done += size) {
        size = stream_read(stream, block, BLOCK_BYTES);
        if (done == 0 && stream_mistaken_for(block))
            return error_set(self->error, "not a CSV file: %s", stream_mistaken_for(block));
        g_autofree char *text = decoder_next(decoder, block, size, size < BLOCK_BYTES, self->error);
        if (!text)
            return false;
        if (done == 0) {
            csv_set_delim(parser, separator_of(text));
            self->runs_of_spaces = csv_get_delim(parser) == ' ';
        }
        if (done > TELLING_BYTES && file_bytes)
            self->row.share_read = (double)stream_offset(stream) / (double)file_bytes;
        if (done > TELLING_BYTES + MOST_BYTES_A_FIELD * self->all_fields)
            return error_set(self->error, "its first %zu MiB are mostly blank", done >> 20);
        if (!parse_block(parser, self, text))
            return false;
    }
    if (csv_fini(parser, take_field, take_row, self) != 0)
        return error_set(self->error, "a quotation mark is not closed");
    return self->ok;
}

bool csv_rows_read(const char *path,
                   bool (*take)(void *user, const struct csv_row *row, struct error *error),
                   void *user, struct error *error) {
    struct stream *stream = stream_open(path, error);
    if (!stream)
        return error_locate(error, path);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    struct splitter self = {take, user, error, .ok = true,
                            .row = {.line = 1, .texts = texts, .share_read = 1}};
    struct decoder decoder = {0};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    bool ok = parse(&parser, &self, &decoder, stream, stream_file_bytes(path)) ||
              error_set(error, "%s:%zu: %s", path, self.row.line, error->text);
    if (!stream_is_sound(stream, error)) /* a cut stream is why a row was short */
        ok = error_locate(error, path);
    free(self.row.fields);
    decoder_free(&decoder);
    csv_free(&parser);
    stream_close(stream);
    return ok;
}
