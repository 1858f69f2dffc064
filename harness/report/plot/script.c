#include "report/plot/script.h"

#include "base/file.h"
#include "base/prefix.h"
#include "base/text.h"
#include "report/plot/caption.h"

#include <math.h>

#define FIRST_LINE "# Written by mlpbench."

enum { MOST_TEMPLATE_BYTES = 1 << 20, MOST_LABEL_WIDTH = 90, HEADING_WIDTH = 50, LINE_WIDTH = 118 };

/* With no character that gnuplot would expand. After a 0, it reads four digits. */
static void write_string(const char *text, FILE *file) {
    fputc('"', file);
    for (; *text; text++)
        fprintf(file, strchr("\"\\`@", *text) || g_ascii_iscntrl(*text) ? "\\%04o" : "%c", *text);
    fputs("\"\n", file);
}

static void write_text(const char *variable, const char *text, int most_width, FILE *file) {
    size_t fitting = text_fitting(text, most_width);
    fprintf(file, "%s = ", variable);
    write_string(text[fitting] ? intern_format("%.*s...", (int)fitting, text) : text, file);
}

static void write_texts(const char *variable, const GPtrArray *texts, int most_width, FILE *file) {
    fprintf(file, "array %s[%u]\n", variable, texts->len);
    for (size_t i = 0; i < texts->len; i++)
        write_text(intern_format("%s[%zu]", variable, i + 1), texts->pdata[i], most_width, file);
}

static void put(GPtrArray *array, size_t place, const void *item) {
    if (place >= array->len)
        g_ptr_array_set_size(array, (int)place + 1);
    array->pdata[place] = (void *)item;
}

/* Among labels that say something, one that says nothing is of the defaults. */
static void name_defaults(GPtrArray *labels) {
    bool any_named = false;
    for (size_t i = 0; i < labels->len; i++)
        any_named |= *(char *)labels->pdata[i] != '\0';
    for (size_t i = 0; any_named && i < labels->len; i++)
        if (!*(char *)labels->pdata[i])
            labels->pdata[i] = "default options";
}

static const char *wrapped(const char *rest, int width) {
    const char *lines = "";
    while (*rest)
        lines =
            intern_join(lines, "\n", intern_take(text_take_line(&rest, text_fitting(rest, width))));
    return lines;
}

static void write_labels(const struct plot *plot, FILE *file) {
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    g_autoptr(GPtrArray) panels = g_ptr_array_new();
    g_autoptr(GPtrArray) ticks = g_ptr_array_new();
    FOR_EACH (point, plot->points, plot->count) {
        put(series, point->series_number, caption_label(plot, point, point->series));
        put(panels, point->panel_number,
            wrapped(caption_label(plot, point, point->panel), HEADING_WIDTH));
        put(ticks, point->tick_number, caption_tick(plot, point));
    }
    name_defaults(series);
    name_defaults(panels);
    write_texts("Series", series, MOST_LABEL_WIDTH, file);
    write_texts("Panels", panels, 2 * LINE_WIDTH, file);
    write_texts("Ticks", ticks, MOST_LABEL_WIDTH, file);
}

static void write_notes(const struct plot *plot, FILE *file) {
    g_autoptr(GPtrArray) lines = caption_lines(plot);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i < lines->len; i++)
        for (const char *rest = lines->pdata[i]; *rest;)
            g_ptr_array_add(notes, text_take_line(&rest, text_fitting(rest, LINE_WIDTH)));
    write_texts("Notes", notes, LINE_WIDTH, file);
}

static void write_axes(const struct plot *plot, FILE *file) {
    const struct plot_request *request = &plot->request;
    double least_x = INFINITY, most_x = 0, least_y = INFINITY, most_y = 0;
    FOR_EACH (point, plot->points, plot->count) {
        least_x = fmin(least_x, point->place);
        most_x = fmax(most_x, point->place);
        least_y = fmin(least_y, point->y.low);
        most_y = fmax(most_y, point->y.high);
    }
    enum measure measure = measures_find(request->y);
    bool is_score = measure == MEASURE_TEST_ACCURACY || measure == MEASURE_TEST_LOSS;
    bool is_scale = plot->has_numeric_x && strcmp(request->x, "seed") != 0;
    write_text("XTitle", request->x, MOST_LABEL_WIDTH, file);
    write_text("YTitle", caption_y_title(plot), MOST_LABEL_WIDTH, file);
    fprintf(file, "IsNumeric = %d\nHasLines = %d\nIsRatio = %d\n", plot->has_numeric_x, is_scale,
            request->base_key != NULL);
    fprintf(file, "LogX = %d\n", is_scale && least_x > 0 && most_x >= 4 * least_x);
    fprintf(file, "LogY = %d\n", least_y > 0 && most_y >= 10 * least_y);
    fprintf(file, "FromZero = %d\n", !is_score && least_y >= 0);
}

static bool append_template(const char *name, FILE *file, struct error *error) {
    const char *path = intern_join(intern_take(prefix_path(PREFIX_PLOTS)), "/shared/", name);
    g_autofree char *text = file_read_text(path, MOST_TEMPLATE_BYTES, error);
    return text && fprintf(file, "\n%s", text);
}

static bool write_script(const struct plot *plot, const char *name, const char *formats, FILE *file,
                         struct error *error) {
    fputs(FIRST_LINE " Edit it, and run `gnuplot` on it to draw the picture again.\n"
                     "set encoding utf8\n\nStem = ",
          file);
    write_string(name, file);
    fprintf(file, "Wanted = \"%s\"    # any of svg, png and pdf\n", formats);
    write_text("Title", caption_title(plot), LINE_WIDTH, file);
    write_notes(plot, file);
    write_axes(plot, file);
    write_labels(plot, file);
    return append_template("style.gp", file, error) && append_template("plot.gp", file, error);
}

static void write_field(const char *text, FILE *file) {
    if (*text && strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.%") == strlen(text))
        fputs(text, file);
    else
        table_write_field(text, file);
    fputc('\t', file);
}

static void write_data(const struct plot *plot, FILE *file) {
    const struct plot_request *request = &plot->request;
    write_field(request->x, file);
    write_field(request->base_key ? intern_join(request->y, "_", "ratio") : request->y, file);
    fputs("low\thigh\tinterval\tsamples\tseries\tpanel\tcell\tbaseline\t" TABLE_PLOT_COLUMNS "\n",
          file);
    FOR_EACH (point, plot->points, plot->count) {
        write_field(caption_tick(plot, point), file);
        fprintf(file, "%.9g\t%.9g\t%.9g\t%s\t%zu\t", point->y.value, point->y.low, point->y.high,
                point->y.kind, point->y.count);
        write_field(caption_label(plot, point, point->series), file);
        write_field(caption_label(plot, point, point->panel), file);
        write_field(point->entry->cell->label, file);
        write_field(point->base ? point->base->cell->label : "", file);
        fprintf(file, "%.15g\t%zu\t%zu\t%zu\t\"%s\"\n", point->place, point->tick_number + 1,
                point->series_number + 1, point->panel_number + 1, caption_marks(point));
    }
}

bool script_write(const struct plot *plot, const char *folder, const char *name,
                  const char *formats, struct error *error) {
    g_autofree char *data = text_format("%s/%s.tsv", folder, name);
    g_autofree char *script = text_format("%s/%s.gp", folder, name);
    FILE *file = file_create(data, error);
    if (file)
        write_data(plot, file);
    if (!file || !file_close_written(file, data, error) || !(file = file_create(script, error)))
        return false;
    bool ok = write_script(plot, name, formats, file, error);
    return file_close_written(file, script, error) && ok;
}

bool script_is_ours(const char *path) {
    return text_file_matches(path, "^" FIRST_LINE);
}
