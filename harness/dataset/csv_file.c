#include "dataset/csv_file.h"

#include "base/memory.h"

enum { MOST_HEADINGS = 1000 };

struct reader {
    struct csv_file *file;
    const struct csv_columns *training;
    size_t room, headings;
};

/* Text declares no size, and reading up to the limits would take minutes. So they are held against
 * what the whole file comes to at the rate so far, less a tenth for the doubt. */
static bool make_room(struct reader *self, double share_read, struct error *error) {
    struct dataset_part *images = &self->file->images;
    size_t inputs = self->file->columns.inputs;
    size_t most = MIN(((size_t)DATASET_MOST_GIB << 30) / inputs, DATASET_MOST_ITEMS);
    double expected = MAX(images->count + 1, 0.9 * images->count / share_read);
    if (expected > (double)most)
        return error_set(error,
                         "at this rate the file has %.0f images or more, which is over the limit "
                         "of %d images or %d GiB of pixels",
                         expected, DATASET_MOST_ITEMS, DATASET_MOST_GIB);
    /* They are held twice, while they are copied into the dataset. */
    if (!dataset_check_memory((2 * expected - images->count) * (double)(inputs + sizeof(uint32_t)),
                              error))
        return false;
    self->room = MIN(2 * self->room + 1, most);
    images->labels = memory_resize(images->labels, self->room, sizeof *images->labels);
    images->pixels = memory_resize(images->pixels, self->room, inputs);
    return true;
}

static bool refuse_field(const struct csv_columns *columns, const struct csv_row *row,
                         size_t column, struct error *error) {
    g_auto(GStrv) texts = csv_rows_spell(row);
    int32_t value = row->fields[column];
    bool is_label = column == columns->label;
    const char *quote = value < CSV_ROWS_EMPTY ? "'" : "";
    return error_set(error, "column %zu is %s%s%s, and a %s must be a whole number from 0 to %d%s",
                     column + 1, quote, value == CSV_ROWS_EMPTY ? "empty" : texts[column], quote,
                     is_label ? "label" : "pixel", is_label ? DATASET_MOST_CLASSES - 1 : UINT8_MAX,
                     value == CSV_ROWS_OTHER_NUMBER && !is_label ? DATASET_UNSCALED_HINT
                     : columns->names_label                      ? ""
                                                                 : "; " CSV_COLUMNS_ADVICE);
}

static bool take_row(void *user, const struct csv_row *row, struct error *error) {
    struct reader *self = user;
    struct dataset_part *images = &self->file->images;
    struct csv_columns *columns = &self->file->columns;
    if (images->count == 0 && self->headings++ < MOST_HEADINGS &&
        csv_columns_take_heading(columns, row))
        return true;
    if (images->count == 0 && !csv_columns_settle(columns, row->count, self->training, error))
        return false;
    if (row->count != columns->count)
        return error_set(error, "the row has %zu columns, and those before it %zu", row->count,
                         columns->count);
    if (images->count == self->room && !make_room(self, row->share_read, error))
        return false;
    uint8_t *pixels = images->pixels + (size_t)images->count * columns->inputs;
    const int32_t *places = columns->places, *fields = row->fields;
    for (size_t i = 0, count = row->count; i < count; i++) {
        uint32_t value = (uint32_t)fields[i];
        if (places[i] >= 0 && value <= UINT8_MAX)
            pixels[places[i]] = (uint8_t)value;
        else if (places[i] == CSV_COLUMNS_LABEL && value < DATASET_MOST_CLASSES)
            images->labels[images->count] = value;
        else if (places[i] != CSV_COLUMNS_LEFT_OUT)
            return refuse_field(columns, row, i, error);
    }
    images->count++;
    return true;
}

bool csv_file_read(struct csv_file *file, const char *path, const struct csv_columns *training,
                   struct error *error) {
    *file = (struct csv_file){0};
    struct reader reader = {.file = file, .training = training};
    return csv_rows_read(path, take_row, &reader, error) &&
           (file->images.count > 0 ||
            error_set(error, "%s: the file has no rows of numbers", path));
}

void csv_file_free(struct csv_file *file) {
    free(file->images.labels);
    free(file->images.pixels);
    free(file->columns.places);
    g_strfreev(file->columns.names);
}
