#include "workload/csv_rows.h"

#include "base/memory.h"
#include "base/text.h"
#include "workload/dataset.h"
#include "workload/stream.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    BLOCK_BYTES = 1 << 16,
    MOST_FIELD_BYTES = 1 << 16,
    MOST_FIELDS = DATASET_MOST_PIXELS + 2, /* with a label and an index */
};

struct splitter {
    bool (*take)(void *user, const struct csv_row *row, struct error *error);
    void *user;
    struct error *error;
    bool ok, runs_of_spaces, follows_return;
    size_t column, room;
    struct csv_row row;
};

static enum csv_rows_kind kind_of_text(const char *text) {
    static const struct {
        const char *name;
        enum csv_rows_kind kind;
    } known[] = {
        {"label", CSV_ROWS_LABEL_NAME}, {"labels", CSV_ROWS_LABEL_NAME},
        {"class", CSV_ROWS_LABEL_NAME}, {"target", CSV_ROWS_LABEL_NAME},
        {"digit", CSV_ROWS_LABEL_NAME}, {"y", CSV_ROWS_LABEL_NAME},
        {"id", CSV_ROWS_INDEX_NAME},    {"imageid", CSV_ROWS_INDEX_NAME},
        {"index", CSV_ROWS_INDEX_NAME}, {"unnamed: 0", CSV_ROWS_INDEX_NAME},
        {"1x1", CSV_ROWS_PIXEL_NAME},
    };
    text += strspn(text, "# "); /* NumPy writes its header as a comment */
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(text, known[i].name) == 0)
            return known[i].kind;
    return strncasecmp(text, "pixel", 5) == 0 ? CSV_ROWS_PIXEL_NAME : CSV_ROWS_TEXT;
}

static int32_t value_of(char *text, size_t size) {
    int32_t value = 0;
    size_t digits = 0;
    for (; digits < size && digits < 9 && text[digits] >= '0' && text[digits] <= '9'; digits++)
        value = value * 10 + (text[digits] - '0');
    if (size > 0 && digits == size)
        return value;
    if (strlen(text) != size)
        return CSV_ROWS_TEXT;
    text = text_trim(text);
    if (!*text)
        return CSV_ROWS_EMPTY;
    char *end;
    double number = strtod(text, &end);
    if (*end || strpbrk(text, "xX")) /* "0x1" is a pixel's name */
        return kind_of_text(text);
    return number >= 0 && number <= INT32_MAX && number == floor(number) ? (int32_t)number
                                                                         : CSV_ROWS_OTHER_NUMBER;
}

static void take_field(void *text, size_t size, void *user) {
    struct splitter *self = user;
    struct csv_row *row = &self->row;
    int32_t value = size > 0 ? value_of(text, size) : CSV_ROWS_EMPTY;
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
        self->room = 2 * self->room + 1024;
        row->fields = memory_resize(row->fields, self->room, sizeof *row->fields);
    }
    if (value < CSV_ROWS_EMPTY && !row->odd_text[0]) {
        snprintf(row->odd_text, sizeof row->odd_text, "%s", (const char *)text);
        row->odd_column = self->column;
    }
    row->fields[self->column++] = value;
    if (value != CSV_ROWS_EMPTY)
        row->count = self->column;
}

static void take_row(int ending, void *user) {
    struct splitter *self = user;
    bool ends_crlf = ending == '\n' && self->follows_return && self->column == 0;
    if (self->ok && self->row.count > 0)
        self->ok = self->take(self->user, &self->row, self->error);
    self->row.line += self->ok && !ends_crlf;
    self->follows_return = ending == '\r';
    self->column = self->row.count = 0;
    self->row.odd_text[0] = '\0';
}

/* The first that is about as common as any, so that decimal commas and padding do not win. */
static unsigned char separator_of(const char *block, size_t size) {
    static const unsigned char separators[] = "\t;|,";
    size_t counts[UINT8_MAX + 1] = {0}, most = 0;
    for (size_t i = 0; i < size; i++)
        counts[(unsigned char)block[i]]++;
    for (const unsigned char *each = separators; *each; each++)
        most = counts[*each] > most ? counts[*each] : most;
    for (const unsigned char *each = separators; *each && 16 * most > counts[' ']; each++)
        if (2 * counts[*each] >= most)
            return *each;
    return ' ';
}

static int is_never_space(unsigned char letter) {
    (void)letter;
    return 0;
}

static int is_space(unsigned char letter) {
    return letter == ' ';
}

/* Nothing outside ASCII means anything here, so UTF-16 need only be narrowed. */
static size_t narrow(char *block, size_t size, bool big_endian) {
    for (size_t i = 0; i < size / 2; i++) {
        char low = block[2 * i + big_endian], high = block[2 * i + !big_endian];
        block[i] = (char)(high || !isascii(low) ? '?' : low);
    }
    return size / 2;
}

static bool parse_block(struct csv_parser *parser, struct splitter *self, const char *block,
                        size_t size) {
    if (csv_parse(parser, block, size, take_field, take_row, self) != size && self->ok)
        return error_set(self->error, "a quotation mark is out of place");
    return self->ok && (csv_get_buffer_size(parser) <= MOST_FIELD_BYTES ||
                        error_set(self->error,
                                  "a field is over the limit of %d bytes; is a "
                                  "quotation mark not closed?",
                                  MOST_FIELD_BYTES));
}

static bool parse(struct csv_parser *parser, struct splitter *self, gzFile stream, char *block) {
    size_t size = gzfread(block, 1, BLOCK_BYTES, stream);
    const char *mistake = stream_mistaken_for(block);
    if (mistake)
        return error_set(self->error, "not a CSV file: %s", mistake);
    bool big_endian = strncmp(block, "\xfe\xff", 2) == 0;
    bool wide = big_endian || strncmp(block, "\xff\xfe", 2) == 0;
    size_t mark = wide ? 1 : strncmp(block, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (bool first = true; size > 0; first = false, mark = 0) {
        size = wide ? narrow(block, size, big_endian) : size;
        if (first) {
            csv_set_delim(parser, separator_of(block, size));
            self->runs_of_spaces = csv_get_delim(parser) == ' ';
            csv_set_space_func(parser, self->runs_of_spaces ? is_never_space : is_space);
        }
        if (!parse_block(parser, self, block + mark, size - mark))
            return false;
        size = gzfread(block, 1, BLOCK_BYTES, stream);
    }
    if (csv_fini(parser, take_field, take_row, self) != 0)
        return error_set(self->error, "a quotation mark is not closed");
    return self->ok;
}

bool csv_rows_read(const char *path,
                   bool (*take)(void *user, const struct csv_row *row, struct error *error),
                   void *user, struct error *error) {
    gzFile stream = stream_open(path, error);
    if (!stream)
        return false;
    struct splitter self = {take, user, error, .ok = true, .row.line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    char *block = memory_zeroed(BLOCK_BYTES + 1, 1);
    bool ok = parse(&parser, &self, stream, block) ||
              error_set(error, "%s:%zu: %s", path, self.row.line, error->text);
    ok = stream_is_sound(stream, path, error) && ok; /* a cut stream is why a row was short */
    free(block);
    free(self.row.fields);
    csv_free(&parser);
    gzclose(stream);
    return ok;
}
