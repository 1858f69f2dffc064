/* A report on disk: the data files, what the scripts in plots/ make of them, and the page. */
#pragma once

#include "base/error.h"
#include "report/report.h"

#define FOLDER_PAGE "report.html"

/* Replaces any report there, and waits for one that is being written. It destroys no file but those
 * that it wrote. If gnuplot fails, it still writes all that needs no gnuplot; if a write fails, the
 * earlier report stays. */
bool folder_write(const char *folder, const struct report *report, struct error *error);
