/* The lines of folded stacks, for both reading and recognising them. */
#pragma once

#include "decoder/formats/common/span.h"

/* Splits "STACK COUNT". False unless the count is a whole number. */
static inline bool folded_parse_line(Text line, Text *stack, uint64_t *count) {
    *stack = line;
    Text digits = text_take_last_word(stack);
    const char *point = text_find(digits, ".");
    uint64_t fraction = 0;
    if (point && text_to_number((Text){point + 1, digits.end}, 10, &fraction) && !fraction)
        digits.end = point; /* as awk and spreadsheets print a whole number */
    /* py-spy writes a sample without frames as a space and its count. */
    return (text_size(*stack) || digits.at == line.at + 1) && text_to_number(digits, 10, count);
}

/* A thread's name may start with "#" too, but has frames after it. */
static inline bool folded_is_comment(Text line) {
    return text_starts(line, "# ") || (text_starts(line, "#") && !text_find(line, ";"));
}

/* Whether a line is a stack with callers and a count such as 1.5, 1,5 or 2e+06. */
bool folded_has_fraction(Text line);

/* Whether a stack may be prose. "Profiling process 812" parses as a stack of one frame, and so do
 * "Thread 1 100" and "Total: 5". */
bool folded_is_sentence(Text stack);

/* Whether text starts with a date, or has a time of day before any semicolon, as logs do. */
bool folded_is_dated(Text text);

/* Counts the semicolons that separate frames: not those before a space, or inside brackets or
 * quotes. */
size_t folded_separators(Text stack);
