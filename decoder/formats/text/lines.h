/* Text input, a line at a time, and the count of what could not be read. Line ends of either kind,
 * a byte-order mark and a missing last newline make no difference. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/formats/common/reader.h"
#include "decoder/formats/common/span.h"
#include "decoder/input/window.h"

enum {
    MAX_BANNER_LINES = 40
};

typedef struct {
    Window *input;
    const bool *input_is_cut, *source_broke; /* as in DecodeOptions */
    GString *long_line;
    uint64_t number;
    uint64_t understood, skipped, first_skipped;
    bool has_lone_return; /* inside the first line, while there is no second */
    uint64_t banner;      /* lines before the first that was understood */
    bool unended;         /* the latest line is the last, and has no newline: it may be cut */
    bool is_cut;          /* a reader sets this when it drops the last record */
} Lines;

void lines_init(Lines *lines, Window *input, const DecodeOptions *options);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Files that were joined have a mark at the start of each part. */
static inline Text bare_line(Text line) {
    text_drop_prefix(&line, BYTE_ORDER_MARK);
    while (text_drop_suffix(&line, "\r"))
        continue;
    return line;
}

bool lines_next_across_blocks(Lines *lines, Text *line);

/* The line is good until the next call. One longer than 16 MiB is skipped. If the input is known to
 * be cut, a last line without a newline is withheld, and `is_cut` is set at the end. */
static inline bool lines_next(Lines *lines, Text *line) {
    Window *input = lines->input;
    uint8_t *end = window_has(input, 1) ? memchr(input->at, '\n', window_size(input)) : NULL;
    if (G_UNLIKELY(!end)) {
        Text gathered = {0}; /* apart, so that the caller's line can stay in registers */
        bool found = lines_next_across_blocks(lines, &gathered);
        *line = gathered;
        return found;
    }
    lines->number++;
    *line = bare_line((Text){(const char *)input->at, (const char *)end});
    input->at = end + 1;
    return true;
}

/* Counts the latest line. The first few that are not understood are a banner, and cost nothing. */
void lines_count(Lines *lines, bool understood);

/* Counts an earlier line as not understood, which it may still excuse as a banner. */
void lines_count_earlier(Lines *lines, uint64_t number);

/* Counts a line as skipped, wherever it stands. */
void lines_skip(Lines *lines, uint64_t number);

/* Warns of a cut and of skipped lines. Fails if the input did, if most lines were skipped, or if
 * the profile has no samples. `format` is for the message. */
bool lines_finish(Lines *lines, Profile *profile, const char *format, GError **error);

enum {
    LONG_LINE_SIZE = WINDOW_MAX_PEEK / 2
};

/* For recognising a format: the lines of a head, less one that the head cuts short, unless that is
 * a long line and so most of what there is to see. Binary data has none. */
Text head_text(Cursor head);
bool text_take_line(Text *rest, Text *line);

/* Fails, naming the cause, if the text has carriage returns and no newline. */
bool check_line_ends(Cursor head, GError **error);

/* What tools and terminals leave around any output: blank lines, "^C", warnings, times of day. */
bool is_chatter(Text line);
