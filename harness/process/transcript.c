#include "process/transcript.h"

#include "base/text.h"
#include "worker/protocol.h"

#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, TAIL_BYTES = 4096 };

/* UBSan's may follow a line that the plugin left unfinished. */
#define REPORT_START                                                                               \
    "(==\\d+==(ERROR|WARNING): \\w+Sanitizer|WARNING: ThreadSanitizer"                             \
    "|==\\d+== (Invalid (read|write|free)|Conditional jump|Use of uninit)"                         \
    "|(:\\d+|<unknown>): runtime error: )"

#define FRAMES "\n" FRAME_MESSAGE ".*|(?s)Fatal Python error: (Segm|Abort|Bus|Ill|Float).*"

static struct transcript_listener listener;

void transcript_listen(struct transcript_listener given) {
    listener = given;
}

bool transcript_is_heard(void) {
    return listener.output;
}

/* Makes room in a transcript that has no limit. A report stays, so what follows it goes. */
static void shorten(struct transcript *transcript) {
    GString *text = transcript->text;
    const char *report = transcript_report(transcript);
    size_t front = text->len - TRANSCRIPT_MOST_BYTES;
    g_string_erase(text, 0, (gssize)(report ? MIN(front, (size_t)(report - text->str)) : front));
    g_string_erase(text, TRANSCRIPT_MOST_BYTES, -1);
}

bool transcript_read(struct transcript *transcript, int descriptor) {
    char block[BLOCK_BYTES];
    ssize_t size = transcript->is_flooded ? -1 : read(descriptor, block, sizeof block);
    if (size <= 0)
        return size != 0;
    if (listener.output)
        listener.output(block, (size_t)size);
    for (char *at = block; (at = memchr(at, '\0', (size_t)(block + size - at)));)
        *at = ' ';
    transcript->tells_of_pause |=
        memmem(block, (size_t)size, PAUSE_MESSAGE, strlen(PAUSE_MESSAGE)) != NULL;
    transcript->text = transcript->text ? transcript->text : g_string_new("");
    if (transcript->text->len > (size_t)2 * TRANSCRIPT_MOST_BYTES)
        shorten(transcript);
    g_string_append_len(transcript->text, block, size);
    transcript->is_flooded = !listener.output && transcript->text->len > TRANSCRIPT_MOST_BYTES;
    return true;
}

void transcript_clear(struct transcript *transcript) {
    if (transcript->text)
        g_string_free(transcript->text, true);
    *transcript = (struct transcript){0};
}

const char *transcript_text(const struct transcript *transcript) {
    return transcript->text ? transcript->text->str : "";
}

char *transcript_tail(const struct transcript *transcript) {
    g_autoptr(GRegex) frame = g_regex_new(FRAMES, G_REGEX_RAW, 0, NULL);
    g_autofree char *text =
        g_regex_replace_literal(frame, transcript_text(transcript), -1, 0, "", 0, NULL);
    size_t length = strlen(g_strchomp(text));
    return text_copy(text + length - MIN(length, TAIL_BYTES));
}

const char *transcript_report(const struct transcript *transcript) {
    const char *text = transcript_text(transcript);
    if (!*text)
        return NULL;
    g_autoptr(GRegex) start = g_regex_new(REPORT_START, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int at;
    if (!g_regex_match(start, text, 0, &match) || !g_match_info_fetch_pos(match, 0, &at, NULL))
        return NULL;
    const char *before = memrchr(text, '\n', (size_t)at);
    return before ? before + 1 : text;
}

char *transcript_tell_report(const struct transcript *transcript) {
    const char *report = transcript_report(transcript);
    if (!report)
        return NULL;
    const char *summary = strstr(report, "\nSUMMARY: ");
    const char *line = summary ? summary + strlen("\nSUMMARY: ") : report;
    line += strspn(line, "=") ? strspn(line, "=0123456789 ") : 0; /* the id of the process */
    char *headline = text_format("%.*s", (int)MIN(strcspn(line, "\n"), 600), line);
    if (listener.report)
        listener.report(headline, report);
    return headline;
}
