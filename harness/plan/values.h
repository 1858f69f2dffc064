/* From the text of a list to typed values. */
#pragma once

#include "base/error.h"
#include "cell/keys.h"

enum { VALUES_MOST = 100000 };

/* A new array of the distinct values, in order: integers, reals (seconds, bytes or a fraction), or
 * strings for text and words. NULL if the list is empty or an item is not valid for the key. */
json_t *values_parse(const struct key *key, const char *list, struct error *error);

/* A new array of the strings in "a,b". */
json_t *values_of_words(const char *words);

/* A new reference to the key's list in `lists`, or to its default. NULL if it has neither. */
json_t *values_or_default(const json_t *lists, const struct key *key);
