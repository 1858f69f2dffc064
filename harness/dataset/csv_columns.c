#include "dataset/csv_columns.h"

#include "base/memory.h"
#include "dataset/dataset.h"

enum {
    LEAST_NUMBERED_COLUMNS = 8, /* a shorter row that counts up may well be an image */
    ODDITY = 4                  /* how many times rarer than the commonest an odd name's stem is */
};

/* The column with the most preferred of the names for a label, or -1. */
static ptrdiff_t find_label(char **names) {
    static const char *const known[] = {"label", "labels", "class", "target", "digit", "y"};
    for (size_t k = 0; k < COUNT_OF(known); k++)
        for (char **name = names; *name; name++)
            if (strcmp(*name, known[k]) == 0)
                return name - names;
    return -1;
}

/* pandas and R write their index first, with no name. */
static bool is_index(char **names, size_t column) {
    static const char *const known[] = {"id", "imageid", "index", NULL};
    return g_strv_contains(known, names[column]) || g_str_has_prefix(names[column], "unnamed: 0") ||
           (column == 0 && !*names[0] && *names[1]);
}

/* Its numbers count up from 0 or 1, as those of columns that have no names do. */
static bool is_numbering(const struct csv_row *row) {
    int32_t count = 0, first = 0;
    for (size_t i = 0; i < row->count; i++) {
        first = count ? first : row->fields[i];
        if (row->fields[i] >= 0 && (first > 1 || row->fields[i] != first + count++))
            return false;
    }
    return count >= LEAST_NUMBERED_COLUMNS;
}

bool csv_columns_take_heading(struct csv_columns *self, const struct csv_row *row) {
    g_auto(GStrv) names = csv_rows_spell(row);
    size_t texts = 0, numbers = 0;
    for (size_t i = 0; i < row->count; i++) {
        g_autofree char *spelt = names[i];
        names[i] = g_utf8_strdown(spelt + strspn(spelt, "# "), -1); /* NumPy's is a comment */
        texts += row->fields[i] == CSV_ROWS_TEXT;
        numbers += row->fields[i] != CSV_ROWS_TEXT && row->fields[i] != CSV_ROWS_EMPTY;
    }
    /* One bad field does not make an image a header, which would lose it without a word. */
    if (find_label(names) < 0 && texts <= numbers && !is_numbering(row))
        return false;
    /* What follows the header is a row of units, say. */
    if (!self->names_label &&
        (!self->names || row->count > self->count || find_label(names) >= 0)) {
        g_strfreev(self->names);
        self->names = g_steal_pointer(&names);
        self->names_label = find_label(self->names) >= 0;
        self->count = row->count;
    }
    return true;
}

/* Equal for names that differ only in digits and punctuation, as those of pixels do. */
static void *stem_of(const char *name) {
    size_t hash = 1;
    for (; *name; name++)
        hash = g_ascii_isalpha(*name) || *name & 0x80 ? hash * 257 + (uint8_t)*name : hash;
    return GSIZE_TO_POINTER(hash);
}

/* A column that is named unlike the pixels is not one, so it can only be the label. */
static bool place_by_names(struct csv_columns *self, struct error *error) {
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    size_t most = 0;
    for (size_t i = 0; i < self->count; i++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, stem_of(self->names[i]))) + 1;
        g_hash_table_insert(uses, stem_of(self->names[i]), GSIZE_TO_POINTER(count));
        most = MAX(most, count);
    }
    ptrdiff_t label = find_label(self->names), first = -1;
    for (ptrdiff_t i = 0; self->names[i]; i++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, stem_of(self->names[i])));
        if (is_index(self->names, (size_t)i))
            self->places[i] = CSV_COLUMNS_LEFT_OUT;
        else if (count * ODDITY > most || i == label)
            first = first < 0 ? i : first;
        else if (label < 0)
            label = i;
        else
            return error_set(error,
                             "columns %td, '%s', and %td, '%s', are both named unlike the pixels, "
                             "and only one can be the label; " CSV_COLUMNS_ADVICE,
                             label + 1, self->names[label], i + 1, self->names[i]);
    }
    self->label = (size_t)(label < 0 ? MAX(first, 0) : label);
    return true;
}

static bool match_names(struct csv_columns *self, const struct csv_columns *training,
                        struct error *error) {
    /* Columns of the same name keep their order. */
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < training->count; i++) {
        if (!g_hash_table_contains(waiting, training->names[i]))
            g_hash_table_insert(waiting, training->names[i], g_queue_new());
        if (training->places[i] >= 0)
            g_queue_push_tail(g_hash_table_lookup(waiting, training->names[i]),
                              &training->places[i]);
    }
    for (size_t i = 0; i < self->count; i++) {
        if (self->places[i] < 0)
            continue;
        GQueue *places = g_hash_table_lookup(waiting, self->names[i]);
        const int32_t *place = places ? g_queue_pop_head(places) : NULL;
        if (!place)
            return error_set(error,
                             "column %zu, '%s', matches no pixel in the training file's header; "
                             "give the two files the same header",
                             i + 1, self->names[i]);
        self->places[i] = *place;
    }
    return true;
}

bool csv_columns_settle(struct csv_columns *self, size_t count, const struct csv_columns *training,
                        struct error *error) {
    if (self->count != count && !self->names_label) { /* that was only a title */
        g_clear_pointer(&self->names, g_strfreev);
        self->count = count;
    }
    self->places = memory_zeroed(self->count, sizeof *self->places);
    if (self->names && !place_by_names(self, error))
        return false;
    self->places[self->label] = CSV_COLUMNS_LABEL;
    for (size_t i = 0; i < self->count; i++)
        if (self->places[i] == 0)
            self->places[i] = (int32_t)self->inputs++;
    const char *name = self->names ? self->names[self->label] : "";
    if (g_str_has_prefix(name, "pixel") || strcmp(name, "1x1") == 0 ||
        (!self->names_label && training && self->inputs + 1 == training->inputs))
        return error_set(error,
                         "the file is unlabelled: it has pixels alone, like the test.csv of "
                         "a Kaggle competition, so it can neither train nor score; move some "
                         "labelled rows into a test file instead");
    if (self->inputs < 1 || self->inputs > DATASET_MOST_PIXELS)
        return error_set(error, "a row needs a label and from 1 to %d pixels, with commas between",
                         DATASET_MOST_PIXELS);
    if (training && self->inputs != training->inputs)
        return error_set(
            error,
            "image sizes disagree: these have %u columns of pixels, and the training images %u",
            self->inputs, training->inputs);
    return !training || !training->names || !self->names || match_names(self, training, error);
}
