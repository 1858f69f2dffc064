#include "base/json.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

json_t *json_from_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_from_text(const char *text) {
    if (!text)
        return json_null();
    char *printable = text_make_printable(text_copy(text));
    json_t *value = json_string(printable);
    free(printable);
    return value;
}

double json_get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_get_text(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

json_t *json_ensure_array(json_t *object, const char *key) {
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_ensure_object(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

bool json_contains(const json_t *array, const json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

char *json_to_text(const json_t *value) {
    if (!value || json_is_null(value))
        return text_copy("none");
    return json_is_string(value) ? text_copy(json_string_value(value))
                                 : memory_checked(json_dumps(value, JSON_FLAGS));
}

char *json_to_key(const json_t *value) {
    return memory_checked(json_dumps(value, JSON_FLAGS | JSON_SORT_KEYS | JSON_COMPACT));
}

void json_print(const json_t *value, FILE *file) {
    json_dumpf(value, file, JSON_FLAGS | JSON_INDENT(2));
    fputc('\n', file);
}
