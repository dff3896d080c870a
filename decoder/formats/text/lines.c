#include "decoder/formats/text/lines.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/model/health/health.h"

/* What the UTF-16 layer gives for a truncated character. */
#define HALF_A_CHARACTER "\xef\xbf\xbd"

enum {
    MAX_LINE_SIZE = 16 << 20
};

void lines_init(Lines *lines, Window *input, const DecodeOptions *options) {
    *lines = (Lines){input, options->input_is_cut, options->source_broke, options->is_slice,
                     .long_line = g_string_new(NULL)};
    Text head = {(const char *)input->at, (const char *)input->end}, first;
    lines->has_lone_return = text_take_line(&head, &first) && text_find(first, "\r");
}

void lines_clear(Lines *lines) {
    g_string_free(lines->long_line, TRUE);
}

/* Gathers a line that does not end inside the window. False if it is too long. */
static bool gather(Lines *lines) {
    Window *input = lines->input;
    bool fits = true;
    g_string_truncate(lines->long_line, 0);
    for (const uint8_t *end = NULL; !end && window_has(input, 1);) {
        end = memchr(input->at, '\n', window_size(input));
        size_t size = end ? (size_t)(end - input->at) : window_size(input);
        fits &= lines->long_line->len + size <= MAX_LINE_SIZE;
        window_consume(input, size, fits ? lines->long_line : NULL);
    }
    lines->is_unterminated = !window_consume(input, 1, NULL);
    return fits;
}

static bool source_broke(const Lines *lines) {
    return lines->source_broke && *lines->source_broke;
}

static bool is_known_to_be_cut(const Lines *lines) {
    return source_broke(lines) || (lines->input_is_cut && *lines->input_is_cut);
}

bool lines_next_across_blocks(Lines *lines, Text *line) {
    while (window_has(lines->input, 1)) {
        lines->number++;
        if (!gather(lines)) {
            lines_skip(lines, lines->number);
            continue;
        }
        Text whole = {lines->long_line->str, lines->long_line->str + lines->long_line->len};
        *line = bare_line(whole);
        lines->has_lone_return = text_find(*line, "\r") != NULL;
        lines->is_cut = lines->is_unterminated &&
                        (is_known_to_be_cut(lines) || text_ends(whole, HALF_A_CHARACTER));
        if (!lines->is_cut)
            return true;
    }
    lines->is_cut |= is_known_to_be_cut(lines);
    return false;
}

void lines_skip(Lines *lines, uint64_t number) {
    if (!lines->skipped++ || number < lines->first_skipped)
        lines->first_skipped = number;
}

void lines_count_earlier(Lines *lines, uint64_t number) {
    if (lines->parsed || ++lines->banner > MAX_BANNER_LINES)
        lines_skip(lines, number);
}

void lines_count(Lines *lines, bool parsed) {
    if (parsed)
        lines->parsed++;
    else
        lines_count_earlier(lines, lines->number);
}

static bool refuse_lone_returns(GError **error) {
    return fail(error, ERROR_MALFORMED,
                "the input's lines end in a carriage return alone; save it with LF or CRLF");
}

bool check_line_ends(Cursor head, GError **error) {
    Text text = head_text(head);
    return !text_find(bare_line(text), "\r") || text_find(text, "\n") || refuse_lone_returns(error);
}

bool lines_finish(Lines *lines, Profile *profile, const char *format, GError **error) {
    uint64_t total = lines->skipped + lines->parsed;
    if (!window_check(lines->input, error))
        return false;
    if (lines->number == 1 && lines->has_lone_return)
        return refuse_lone_returns(error);
    if (lines->skipped > lines->parsed)
        return fail(error, ERROR_MALFORMED,
                    "the input starts as %s, but %" PRIu64 " of its %" PRIu64
                    " lines cannot be read as that; the first is line %" PRIu64,
                    format, lines->skipped, total, lines->first_skipped);
    if (lines->is_cut && !profile_sample_count(profile))
        return fail(error, ERROR_MALFORMED,
                    "the input starts as %s, but is cut short at line %" PRIu64
                    ", before any whole stack; copy the file again",
                    format, lines->number);
    if (lines->is_cut && !source_broke(lines))
        profile_warn(profile, "truncated",
                     "copy the file again, and check that the disk was not full",
                     "the text is cut short at line %" PRIu64 "; the %" PRIu64
                     " samples before the cut are kept",
                     lines->number, profile_sample_count(profile));
    /* A banner alone may be anything, so it is no idle process's profile. */
    bool is_idle = lines->is_slice && profile->events.count && (lines->parsed || !lines->banner);
    if (!profile_sample_count(profile) && !is_idle)
        return fail(error, ERROR_NO_SAMPLES,
                    "the input was read as %s, and holds no stack with a value", format);
    if (lines->skipped)
        profile_warn(profile, "skipped-lines",
                     "keep other output out of the file, or mend those lines",
                     "%" PRIu64 " %s (%s) could not be read as %s; the first is line %" PRIu64,
                     lines->skipped, lines->skipped == 1 ? "line" : "lines",
                     percent_of(lines->skipped, total).text, format, lines->first_skipped);
    return true;
}

Text head_text(Cursor head) {
    Text text = {(const char *)head.at, (const char *)head.end};
    const char *nul = memchr(text.at, '\0', text_size(text));
    const char *last_end = text_find_last(text, "\n");
    if (nul && nul - text.at < 1024)
        text.end = text.at;
    else if (last_end && text_size(text) >= WINDOW_MAX_PEEK &&
             text.end - last_end <= LONG_LINE_SIZE)
        text.end = last_end;
    return text;
}

bool text_take_line(Text *rest, Text *line) {
    if (!text_size(*rest))
        return false;
    const char *end = text_find(*rest, "\n");
    *line = bare_line((Text){rest->at, end ? end : rest->end});
    rest->at = end ? end + 1 : rest->end;
    return true;
}

bool is_noise_line(Text line) {
    line = text_trim(line);
    text_drop_prefix(&line, "^C");
    bool is_time = text_size(line) == strlen("00:00:00") && line.at[2] == ':' &&
                   line.at[5] == ':' && g_ascii_isdigit(line.at[0]);
    return !text_size(line) || is_time || text_is(line, "Detaching...") ||
           text_starts(line, "WARNING: ");
}
