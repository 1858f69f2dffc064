#include "base/intern.h"

#include "base/text.h"

const char *intern_take(char *text) {
    const char *interned = g_intern_string(text);
    g_free(text);
    return interned;
}

const char *intern_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return intern_take(text_make_printable(text));
}

const char *intern_member(const json_t *object, const char *name) {
    const char *text = json_get_text(object, name, NULL);
    return text ? intern_format("%s", text) : NULL;
}

const char *intern_join(const char *first, const char *separator, const char *second) {
    return intern_take(g_strconcat(first, *first && *second ? separator : "", second, NULL));
}

size_t intern_number(GHashTable *numbers, const void *key) {
    if (!g_hash_table_contains(numbers, key))
        g_hash_table_insert(numbers, (void *)key, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
}
