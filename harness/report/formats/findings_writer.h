/* Closed findings, for people and for CI. */
#pragma once

#include "regression/findings.h"

/* `title` names the check. With `brief`, the rows that are merely the same or new are left out. */
void findings_write_text(const struct findings *findings, const char *title, bool brief,
                         FILE *file);
void findings_write_markdown(const struct findings *findings, const char *title, bool brief,
                             FILE *file);

/* These two always have every row. */
void findings_write_json(const struct findings *findings, const char *title, bool brief,
                         FILE *file);
void findings_write_junit(const struct findings *findings, const char *title, bool brief,
                          FILE *file);
