#include "workload/csv_file.h"

#include "base/memory.h"
#include "workload/csv_rows.h"

#include <stdlib.h>

/* A shorter row that counts up from 0 may well be an image. */
enum { LEAST_NUMBERED_COLUMNS = 8 };

struct layout {
    size_t columns, label; /* no columns until there is a header or an image */
    bool has_index;        /* in the first column, as pandas and R write one */
    bool names_label, is_unlabelled;
};

struct reader {
    struct csv_file *file;
    struct layout layout;
    uint32_t wanted_inputs;
    size_t room;
};

/* What pandas calls columns that have no names. */
static bool is_numbering(const struct csv_row *row) {
    size_t first = row->fields[0] == CSV_ROWS_EMPTY, i = first;
    while (i < row->count && row->fields[i] == (int32_t)(i - first))
        i++;
    return i == row->count && i >= LEAST_NUMBERED_COLUMNS;
}

/* One bad field does not make an image a header, which would lose it without a word. */
static bool is_heading(const struct csv_row *row) {
    size_t texts = 0, numbers = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (row->fields[i] == CSV_ROWS_LABEL_NAME)
            return true;
        texts += row->fields[i] <= CSV_ROWS_TEXT;
        numbers += row->fields[i] >= 0 || row->fields[i] == CSV_ROWS_OTHER_NUMBER;
    }
    return texts > numbers || is_numbering(row);
}

static struct layout layout_of_header(const struct csv_row *row) {
    bool has_index = row->count > 1 &&
                     (row->fields[0] == CSV_ROWS_EMPTY || row->fields[0] == CSV_ROWS_INDEX_NAME);
    for (size_t i = 0; i < row->count; i++)
        if (row->fields[i] == CSV_ROWS_LABEL_NAME)
            return (struct layout){row->count, i, has_index, .names_label = true};
    return (struct layout){row->count, has_index, has_index,
                           .is_unlabelled = row->fields[has_index] == CSV_ROWS_PIXEL_NAME};
}

/* A heading of another width that names no label is only a title. */
static bool settle_layout(struct reader *self, const struct csv_row *first, struct error *error) {
    struct layout *layout = &self->layout;
    if (layout->columns != first->count && !layout->names_label)
        *layout = (struct layout){.columns = first->count};
    uint32_t inputs = self->file->inputs = (uint32_t)layout->columns - 1 - layout->has_index;
    if (layout->is_unlabelled || (!layout->names_label && inputs + 1 == self->wanted_inputs))
        return error_set(error,
                         "the file is unlabelled: it has pixels alone, like the test.csv of "
                         "a Kaggle competition, so it can neither train nor score; move some "
                         "labelled rows into a test file instead");
    if (inputs < 1 || inputs > DATASET_MOST_PIXELS)
        return error_set(error, "a row needs a label and from 1 to %d pixels, with commas between",
                         DATASET_MOST_PIXELS);
    return !self->wanted_inputs || inputs == self->wanted_inputs ||
           error_set(error,
                     "image sizes disagree: these have %u pixels, and the training images %u",
                     inputs, self->wanted_inputs);
}

static bool make_room(struct reader *self, struct error *error) {
    struct dataset_part *images = &self->file->images;
    if (images->count < self->room)
        return true;
    size_t most = ((size_t)DATASET_MOST_GIB << 30) / self->file->inputs;
    most = most < DATASET_MOST_ITEMS ? most : DATASET_MOST_ITEMS;
    if (images->count == most)
        return error_set(error, "the file is over the limit of %d images or %d GiB of pixels",
                         DATASET_MOST_ITEMS, DATASET_MOST_GIB);
    self->room = 2 * self->room + 1 < most ? 2 * self->room + 1 : most;
    images->labels = memory_resize(images->labels, self->room, sizeof *images->labels);
    images->pixels = memory_resize(images->pixels, self->room, self->file->inputs);
    return true;
}

static bool refuse_field(const struct csv_row *row, size_t column, bool is_label,
                         struct error *error) {
    int32_t value = row->fields[column];
    if (value >= 0)
        error_format(error, "%d", value);
    else if (value != CSV_ROWS_EMPTY && column == row->odd_column)
        error_format(error, "'%s'", row->odd_text);
    else
        error_format(error, value == CSV_ROWS_EMPTY ? "empty" : "no whole number");
    return error_set(error, "column %zu is %s, and a %s must be a whole number from 0 to %d%s",
                     column + 1, error->text, is_label ? "label" : "pixel",
                     is_label ? DATASET_MOST_CLASSES - 1 : UINT8_MAX,
                     value == CSV_ROWS_OTHER_NUMBER && !is_label ? DATASET_UNSCALED_HINT : "");
}

static bool take_row(void *user, const struct csv_row *row, struct error *error) {
    struct reader *self = user;
    struct dataset_part *images = &self->file->images;
    if (images->count == 0 && is_heading(row)) {
        if (!self->layout.names_label) /* or else this is a row of units, say */
            self->layout = layout_of_header(row);
        return true;
    }
    if (images->count == 0 && !settle_layout(self, row, error))
        return false;
    if (row->count != self->layout.columns)
        return error_set(error, "the row has %zu columns, and those before it %zu", row->count,
                         self->layout.columns);
    if (!make_room(self, error))
        return false;
    uint8_t *pixel = images->pixels + (size_t)images->count * self->file->inputs;
    for (size_t i = self->layout.has_index; i < row->count; i++) {
        uint32_t value = (uint32_t)row->fields[i];
        bool is_label = i == self->layout.label;
        if (value >= (is_label ? DATASET_MOST_CLASSES : UINT8_MAX + 1))
            return refuse_field(row, i, is_label, error);
        if (is_label)
            images->labels[images->count] = value;
        else
            *pixel++ = (uint8_t)value;
    }
    images->count++;
    return true;
}

bool csv_file_read(struct csv_file *file, const char *path, uint32_t inputs, struct error *error) {
    *file = (struct csv_file){0};
    struct reader reader = {.file = file, .wanted_inputs = inputs};
    return csv_rows_read(path, take_row, &reader, error) &&
           (file->images.count > 0 ||
            error_set(error, "%s: the file has no rows of numbers", path));
}

void csv_file_free(struct csv_file *file) {
    free(file->images.labels);
    free(file->images.pixels);
    *file = (struct csv_file){0};
}
