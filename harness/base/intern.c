#include "base/intern.h"

#include "base/text.h"

/* GLib's own table of interned text leaks whenever it grows, which LeakSanitizer reports. */
const char *intern(const char *text) {
    static GStringChunk *texts;
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    texts = texts ? texts : g_string_chunk_new(1 << 16);
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

const char *intern_take(char *text) {
    const char *interned = intern(text);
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
