/* Labels fill a range from 0 or 1 about evenly, and repeat. A pixel may do so too, but then many
 * others are like it. So a column scores its evenness, shared among the pixels that are like it. */
#include "dataset/csv_guess.h"

#include "base/memory.h"

#include <math.h>

enum {
    MOST_ROWS = 2048, /* that are looked at */
    LEAST_ROWS = 16,  /* fewer can show that another column is likelier, but no more */
    MARGIN = 3        /* by which the labels must outscore each rival */
};
#define LEAST_SCORE 0.02 /* which two classes such as 3 and 8 reach, and 99 rows in 100 of one */

struct profile {
    double evenness, most;
    bool repeats;
};

/* `pixel` may be CSV_COLUMNS_LABEL. */
static struct profile profile_of(const struct csv_file *file, int32_t pixel) {
    uint32_t rows = MIN(file->images.count, MOST_ROWS), least = UINT32_MAX, most = 0, distinct = 0;
    uint16_t counts[DATASET_MOST_CLASSES] = {0};
    for (uint64_t i = 0; i < rows; i++) {
        size_t row =
            i * 2654435761U % file->images.count; /* a prime: no row twice, and no period */
        uint32_t value = pixel < 0
                             ? file->images.labels[row]
                             : file->images.pixels[row * file->columns.inputs + (size_t)pixel];
        distinct += counts[value]++ == 0;
        least = MIN(least, value);
        most = MAX(most, value);
    }
    double entropy = 0;
    for (uint32_t value = least; value <= most; value++)
        entropy -= counts[value] ? counts[value] * log((double)counts[value] / rows) / rows : 0;
    return (struct profile){expm1(entropy) / MAX(most, 1) / (least > 1 ? 4 : 1), most,
                            distinct < rows};
}

static double score_of(struct profile column, const struct profile *pixels, size_t count) {
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        alike += fabs(pixels[i].most - column.most) <= column.most / 4 &&
                 fabs(pixels[i].evenness - column.evenness) <= column.evenness / 2;
    return column.evenness / (double)MAX(alike, 1);
}

bool csv_guess_check(const struct csv_file *file, bool is_training, struct error *error) {
    const struct csv_columns *columns = &file->columns;
    if (columns->names_label)
        return true;
    g_autofree struct profile *pixels = memory_zeroed(columns->inputs, sizeof *pixels);
    for (uint32_t i = 0; i < columns->inputs; i++)
        pixels[i] = profile_of(file, (int32_t)i);
    struct profile labels = profile_of(file, CSV_COLUMNS_LABEL);
    double score = score_of(labels, pixels, columns->inputs);
    bool can_tell = is_training && file->images.count >= LEAST_ROWS;
    const char *doubt = !can_tell             ? NULL
                        : !labels.repeats     ? "it numbers the rows"
                        : score < LEAST_SCORE ? "its values do not look like labels"
                                              : NULL;
    g_autofree char *rivalry = NULL;
    /* Labels stand at either end, or next to a row number. */
    for (size_t i = 0; i < columns->count; i++) {
        int32_t place = columns->places[i];
        if (place != 0 && place != (int32_t)columns->inputs - 1)
            continue;
        double rival = score_of(pixels[place], pixels, columns->inputs);
        if (rival >= LEAST_SCORE && rival * MARGIN > score) {
            g_free(rivalry);
            doubt = rivalry = g_strdup_printf("column %zu could well be it", i + 1);
        }
    }
    return !doubt || error_set(error,
                               "no header names the label, and it may not be column %zu, since "
                               "%s; " CSV_COLUMNS_ADVICE,
                               columns->label + 1, doubt);
}
