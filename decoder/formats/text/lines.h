/* Reads text a line at a time, and counts the lines that could not be parsed. It accepts LF or
 * CRLF, a byte-order mark and a missing last newline. */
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
    bool is_slice;                           /* likewise */
    GString *long_line;
    uint64_t number;
    uint64_t parsed, skipped, first_skipped;
    bool has_lone_return; /* the only line so far contains a carriage return */
    uint64_t banner;      /* lines before the first one that was parsed */
    bool is_unterminated; /* the latest line is the last, and has no newline: it may be cut */
    bool is_cut;          /* a reader sets this when it drops the last record */
} Lines;

void lines_init(Lines *lines, Window *input, const DecodeOptions *options);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Strips carriage returns and a byte-order mark. Concatenated files have a mark at the start of
 * each part. */
static inline Text bare_line(Text line) {
    text_drop_prefix(&line, BYTE_ORDER_MARK);
    while (text_drop_suffix(&line, "\r"))
        continue;
    return line;
}

bool lines_next_across_blocks(Lines *lines, Text *line);

/* The line is valid until the next call. One longer than 16 MiB is skipped. If the input is known
 * to be cut, a last line without a newline is withheld, and `is_cut` is set at the end. */
static inline bool lines_next(Lines *lines, Text *line) {
    Window *input = lines->input;
    uint8_t *end = window_has(input, 1) ? memchr(input->at, '\n', window_size(input)) : NULL;
    if (G_UNLIKELY(!end)) {
        Text gathered = {0}; /* a copy, so that the caller's line can stay in registers */
        bool found = lines_next_across_blocks(lines, &gathered);
        *line = gathered;
        return found;
    }
    lines->number++;
    *line = bare_line((Text){(const char *)input->at, (const char *)end});
    input->at = end + 1;
    return true;
}

/* Counts the latest line as parsed or not. The first few unparsed lines are a banner, and are
 * ignored. */
void lines_count(Lines *lines, bool parsed);

/* Counts an earlier line as unparsed, unless it can be part of the banner. */
void lines_count_earlier(Lines *lines, uint64_t number);

/* Counts a line as skipped, even in the banner. */
void lines_skip(Lines *lines, uint64_t number);

/* Warns of truncation and of skipped lines. Fails if reading the input failed, if most lines were
 * skipped, or if the profile has no samples. `format` is for the message. */
bool lines_finish(Lines *lines, Profile *profile, const char *format, GError **error);

enum {
    LONG_LINE_SIZE = WINDOW_MAX_PEEK / 2
};

/* The text of `head`, for recognising a format. A last line that the head cuts short is dropped,
 * unless it is so long that it is most of the head. Empty for binary data. */
Text head_text(Cursor head);
bool text_take_line(Text *rest, Text *line);

/* Fails, naming the cause, if the text has carriage returns and no newline. */
bool check_line_ends(Cursor head, GError **error);

/* Whether the line is noise that tools and terminals add to output: a blank line, "^C", a warning
 * or a time of day. */
bool is_noise_line(Text line);
