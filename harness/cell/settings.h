/* A list of names with text values, such as a plugin's options. NULL is the empty list. Lists are
 * interned: they never change, nobody owns them, and equal lists are equal pointers. */
#pragma once

#include "base/json.h"

struct setting {
    const char *name, *value;
    const struct setting *next;
};

/* NULL if it has no such name. */
const char *settings_get(const struct setting *list, const char *name);

/* The list with that value, in the name's place or else at the end. NULL takes the name out. */
const struct setting *settings_with(const struct setting *list, const char *name,
                                    const char *value);

const struct setting *settings_from_json(const json_t *object);
json_t *settings_to_json(const struct setting *list); /* a new reference */

/* "a=1 b=2". Interned. */
const char *settings_label(const struct setting *list);
