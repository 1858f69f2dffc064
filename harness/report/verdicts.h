/* Closed findings, for people and for CI. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* `title` names the check. With `brief`, the rows that are merely the same or new are left out. */
void verdicts_write_text(const json_t *findings, const char *title, bool brief, FILE *file);
void verdicts_write_markdown(const json_t *findings, const char *title, bool brief, FILE *file);

/* These two always have every row. */
void verdicts_write_json(const json_t *findings, const char *title, bool brief, FILE *file);
void verdicts_write_junit(const json_t *findings, const char *title, bool brief, FILE *file);
