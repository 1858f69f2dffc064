#include "base/decoder.h"

#include "base/memory.h"

#include <magic.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool start(struct decoder *self, const char *bytes, size_t size) {
    int others = (MAGIC_NO_CHECK_BUILTIN & ~MAGIC_NO_CHECK_ENCODING) | MAGIC_NO_CHECK_SOFT;
    magic_t magic = memory_checked(magic_open(MAGIC_MIME_ENCODING | others));
    magic_load(magic, "/dev/null"); /* encodings need no database, so a bundle carries none */
    const char *name = size > 1 ? magic_buffer(magic, bytes, size) : "us-ascii";
    /* It has seen only the start, and what starts as ASCII may go on as UTF-8. */
    self->encoding = g_strdup(g_strcmp0(name, "us-ascii") == 0 ? "utf-8" : name);
    magic_close(magic);
    self->converter = g_iconv_open("utf-8", memory_checked(self->encoding));
    self->pending = (intptr_t)self->converter == -1 ? NULL : g_string_new("");
    return self->pending;
}

/* Takes from `raw` what it converts. */
static char *convert(const struct decoder *self, GString *raw, bool is_last, size_t *length) {
    size_t used = *length = raw->len;
    /* iconv takes five times as long to leave UTF-8 as it is. */
    char *text = strcmp(self->encoding, "utf-8") == 0 && g_utf8_validate_len(raw->str, used, NULL)
                     ? g_memdup2(raw->str, used + 1)
                     : g_convert_with_iconv(raw->str, (gssize)used, self->converter,
                                            is_last ? NULL : &used, length, NULL);
    g_string_erase(raw, 0, (gssize)used);
    return text;
}

char *decoder_next(struct decoder *self, const char *bytes, size_t size, bool is_last,
                   struct error *error) {
    bool is_first = !self->encoding;
    char *text = NULL;
    size_t length = 0;
    if (!is_first || start(self, bytes, size))
        text = convert(self, g_string_append_len(self->pending, bytes, (gssize)size), is_last,
                       &length);
    if (text && strlen(text) == length) {
        size_t mark = is_first && g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0;
        return memmove(text, text + mark, length - mark + 1);
    }
    error_format(error, "it has NUL bytes or others that are not %s text; save it as UTF-8",
                 self->pending ? self->encoding : "any kind of");
    g_free(text);
    return NULL;
}

void decoder_free(struct decoder *self) {
    if (self->pending) {
        g_iconv_close(self->converter);
        g_string_free(self->pending, true);
    }
    g_free(self->encoding);
}
