/* What a worker has printed, to stdout and stderr alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { TRANSCRIPT_MOST_BYTES = 1 << 20 };

/* Either may be NULL. */
struct transcript_listener {
    /* Gets all output as it comes. Workers then buffer none, and there is no limit to it. */
    void (*output)(const char *bytes, size_t size);
    void (*report)(const char *headline, const char *report);
};

/* For every worker that is started from now on. */
void transcript_listen(struct transcript_listener given);
bool transcript_is_heard(void);

/* Starts zeroed. Release with transcript_clear(). */
struct transcript {
    GString *text; /* at least its last TRANSCRIPT_MOST_BYTES */
    bool is_flooded;
    bool tells_of_pause; /* for the reader to reset */
};

/* Takes what a descriptor has ready, or a good part of it. False at its end. */
bool transcript_read(struct transcript *transcript, int descriptor);
void transcript_clear(struct transcript *transcript);

const char *transcript_text(const struct transcript *transcript);

/* Its last few thousand bytes, without the frames of a crash. Release with free(). */
char *transcript_tail(const struct transcript *transcript);

/* All from the start of the first report of a sanitizer, or of Valgrind; or NULL. */
const char *transcript_report(const struct transcript *transcript);

/* Hands that report to the listener, and returns the line that sums it up; or NULL if there is
 * none. Release with free(). */
char *transcript_tell_report(const struct transcript *transcript);
