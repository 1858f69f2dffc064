/* The one place where a file's bytes become text. libmagic names the encoding from the first bytes
 * that it is given, and iconv converts from that. */
#pragma once

#include "base/error.h"

#include <glib.h>

/* Starts zeroed. Release with decoder_free(). */
struct decoder {
    char *encoding;
    GIConv converter;
    GString *pending; /* a character that the last block cut in two */
};

/* The next block of a file as UTF-8, with no byte-order mark and no NUL inside, or NULL if it is
 * not text. Release with free(). */
char *decoder_next(struct decoder *self, const char *bytes, size_t size, bool is_last,
                   struct error *error);
void decoder_free(struct decoder *self);
