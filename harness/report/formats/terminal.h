/* Text that fits the terminal, or 100 columns in a pipe or a file. table_print() is here too. */
#pragma once

#include <stdio.h>

/* Breaks each line of the text at spaces, and indents what goes on. It adds the last line end. */
void terminal_print(FILE *file, int indent, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
