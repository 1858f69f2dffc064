/* jansson, and the conventions that result files add to it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* 15 digits write any number that a person typed back as it was typed. */
#define JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* New references. A number that is not finite is null, and so is NULL text. Text is made printable,
 * so that it can come from anywhere. */
json_t *json_from_number(double number);
json_t *json_from_text(const char *text);

/* A member's value: NAN unless it is a number, `fallback` unless it is a string. */
double json_get_number(const json_t *object, const char *key);
const char *json_get_text(const json_t *object, const char *key, const char *fallback);

/* The array or object at `key`, added empty if it is missing. Borrowed. */
json_t *json_ensure_array(json_t *object, const char *key);
json_t *json_ensure_object(json_t *object, const char *key);

/* Whether `array` holds a value equal to `value`. */
bool json_contains(const json_t *array, const json_t *value);

/* A string without its quotes, anything else as JSON. Release with free(). */
char *json_to_text(const json_t *value);

/* The same text for equal values, for use as a key. Release with free(). */
char *json_to_key(const json_t *value);

/* Indented, and with a line end. */
void json_print(const json_t *value, FILE *file);
