/* What the HTML pages share. They need no other file, and have no script. */
#pragma once

#include "report/table.h"

/* Up to the page's heading, and from the end of its body. */
void html_begin(const char *title, FILE *file);
void html_end(FILE *file);

/* Whether html_begin() began that file, with that title. */
bool html_is_page(const char *path, const char *title);

/* Escaped, so that it stays text in an element or a quoted attribute, of XML too. */
void html_write_text(const char *text, FILE *file);

/* `attributes` is "", or starts with a space, and is not escaped. */
void html_write_element(const char *tag, const char *attributes, const char *text, FILE *file);

/* Without its title and notes. A column in which those rows have nothing is left out. */
void html_write_table(const struct table *table, FILE *file);
void html_write_rows(const struct table *table, size_t first, size_t end, FILE *file);
