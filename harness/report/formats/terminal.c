#include "report/formats/terminal.h"

#include "base/text.h"
#include "report/table.h"

#include <sys/ioctl.h>

enum { PIPE_WIDTH = 100, LEAST_WIDTH = 40, GAP = 2, INDENT = 2, TEXT_WIDTH = 22 };

static int width_of(FILE *file) {
    struct winsize size = {0};
    ioctl(fileno(file), TIOCGWINSZ, &size);
    return size.ws_col ? MAX(size.ws_col, LEAST_WIDTH) : PIPE_WIDTH;
}

void terminal_print(FILE *file, int indent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *lines = text, *line; (line = strsep(&lines, "\n"));) {
        const char *rest = text_make_printable(line);
        for (int lead = 0, first = true; first || *rest; lead = indent, first = false) {
            g_autofree char *part =
                text_take_line(&rest, text_fitting(rest, width_of(file) - lead));
            fprintf(file, "%*s%s\n", lead, "", part);
        }
    }
}

struct column {
    int least, cells, whole; /* widths: wrapped, with only the heading wrapped, and unwrapped */
    int width;               /* in the block that is being printed, or 0 */
    const char *rest;        /* of the cell that is being printed */
};

/* Text gives way down to TEXT_WIDTH, and a heading to its longest word. No figure is wrapped. */
static struct column measure(const struct table *table, size_t index, int room) {
    struct column column = {.least = 1, .cells = table_column_width(table, index, 0)};
    column.whole = MAX(1, table_column_width(table, index, -1));
    g_auto(GStrv) words = g_strsplit(table_text_at(table, -1, index), " ", 0);
    for (char **word = words; *word; word++)
        column.least = MAX(column.least, text_width(*word));
    int kept = table_is_right(table, index) ? column.cells : MIN(column.cells, TEXT_WIDTH);
    column.least = MIN(MAX(column.least, kept), (room - GAP) / 2); /* so that any two fit */
    return column;
}

static bool tells_rows_apart(const struct table *table, size_t first_columns) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (long row = 0; row < (long)table_row_count(table); row++) {
        char *name = NULL;
        for (size_t i = 0; i < first_columns; i++)
            text_join(&name, "\t", "%s", table_text_at(table, row, i));
        g_hash_table_add(names, name);
    }
    return g_hash_table_size(names) == table_row_count(table);
}

/* The fewest that name the rows, while they leave a fifth of the room, and enough for any other. */
static size_t count_repeated(const struct table *table, const struct column *columns, int room) {
    size_t count = 1;
    for (int used = columns[0].least; count < table->columns->len; count++) {
        int needed = room / 5;
        for (size_t i = count + 1; i < table->columns->len; i++)
            needed = MAX(needed, GAP + columns[i].least);
        used += GAP + columns[count].least;
        if (used + needed > room || tells_rows_apart(table, count))
            break;
    }
    return count;
}

/* Gives widths to the repeated columns, and to as many from *next on as fit. Room that is left goes
 * to the cells, and then to the headings. Returns the block's width. */
static int lay_out(struct column *columns, size_t count, size_t repeated, size_t *next, int room) {
    int used = -GAP;
    for (size_t i = 0; i < count; i++) {
        bool is_next = i == *next && used + GAP + columns[i].least <= room;
        columns[i].width = i < repeated || is_next ? columns[i].least : 0;
        used += columns[i].width ? GAP + columns[i].width : 0;
        *next += is_next;
    }
    for (int width = 1; width < room; width++)
        for (struct column *each = columns; each < columns + count && used < room; each++)
            if (each->width == width && width < each->cells)
                each->width++, used++;
    for (struct column *each = columns; each < columns + count; each++)
        if (each->width && used + each->whole - each->width <= room)
            used += each->whole - each->width, each->width = each->whole;
    return used;
}

static void print_row(const struct table *table, long row, struct column *columns, FILE *file) {
    for (bool first = true, more = true; more; first = false) {
        g_autoptr(GString) line = g_string_new("");
        more = false;
        for (size_t i = 0; i < table->columns->len; i++) {
            struct column *column = &columns[i];
            if (!column->width)
                continue;
            column->rest = first ? table_text_at(table, row, i) : column->rest;
            int lead = first || row < 0 ? 0 : INDENT, room = column->width - lead;
            g_autofree char *part = text_take_line(&column->rest, text_fitting(column->rest, room));
            int spare = column->width - text_width(part);
            lead = table_is_right(table, i) ? spare : lead;
            g_string_append_printf(line, "%*s%s%*s", lead, "", part, spare - lead + GAP, "");
            more |= *column->rest != '\0';
        }
        fprintf(file, "%s\n", g_strchomp(line->str));
    }
}

static void print_blocks(const struct table *table, FILE *file) {
    size_t count = table->columns->len;
    int room = width_of(file);
    g_autofree struct column *columns = g_new0(struct column, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = measure(table, i, room);
    for (size_t repeated = count_repeated(table, columns, room), next = 0; next < count;) {
        fputs(next ? "\n" : "", file);
        g_autofree char *rule =
            g_strnfill((gsize)lay_out(columns, count, repeated, &next, room), '-');
        print_row(table, -1, columns, file);
        fprintf(file, "%s\n", rule);
        for (long row = 0; row < (long)table_row_count(table); row++) {
            fputs(table_starts_group(table, row) ? "\n" : "", file);
            print_row(table, row, columns, file);
        }
    }
}

void table_print(const struct table *table, FILE *file) {
    if (table->title)
        terminal_print(file, 0, "%s\n", table->title);
    if (table_row_count(table) > 0) {
        print_blocks(table, file);
        fputs(table->notes->len ? "\n" : "", file);
    }
    for (size_t i = 0; i < table->notes->len; i++) {
        /* A command at the end of a note is never broken, so that it can be pasted. */
        const char *note = table->notes->pdata[i], *command = strstr(note, ": mlpbench ");
        if (command && text_width(note) > width_of(file)) {
            terminal_print(file, INDENT, "%.*s:", (int)(command - note), note);
            fprintf(file, " %s\n", command + 1);
        } else {
            terminal_print(file, INDENT, "%s", note);
        }
    }
}
