/* Interned text has one copy, which lasts as long as the program. So nobody owns it, and equal
 * texts are equal pointers. Names, labels and the keys of groups are kept in this way. */
#pragma once

#include "base/json.h"

#include <glib.h>

/* `text` may be NULL. The second takes it over. */
const char *intern(const char *text);
const char *intern_take(char *text);

/* These two make it printable. The second is NULL unless the member is a string. */
const char *intern_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *intern_member(const json_t *object, const char *name);

/* The two with `separator` between them, or whichever is not empty. */
const char *intern_join(const char *first, const char *separator, const char *second);

/* A table whose keys are interned, or are any other pointers. */
#define intern_table() g_hash_table_new(NULL, NULL)

/* Numbers keys from 0, in the order in which such a table first meets them. */
size_t intern_number(GHashTable *numbers, const void *key);
