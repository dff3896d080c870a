#include "decoder/formats/text/bpftrace_frame.h"

enum {
    BUILD_ID_DIGITS = 40,
    FEWEST_ADDRESS_DIGITS = 4
};

static size_t hex_digits(Text text) {
    size_t count = 0;
    while (count < text_size(text) && g_ascii_isxdigit(text.at[count]) &&
           !g_ascii_isupper(text.at[count]))
        count++;
    return count;
}

/* In "401136add+5" the address runs into the name. Its width follows from where Linux maps code:
 * the kernel, libraries and position-independent programs, or other programs from 0x400000. */
static size_t address_width(Text text, bool is_user) {
    size_t digits = hex_digits(text);
    Text rest = {text.at + digits, text.end};
    if (digits && text.at[digits - 1] == '0' && text_starts(rest, "x") &&
        hex_digits((Text){rest.at + 1, rest.end}) == digits - 1)
        return digits - 1; /* the name is the address again */
    size_t width = *text.at >= '4' ? 6 : 7;
    if (!is_user && digits >= 16)
        width = 16;
    else if (digits >= 12 && strchr("567af", *text.at))
        width = 12;
    else if (digits >= 10 && (*text.at == '7' || text_starts(text, "55")))
        width = 10;
    else if (digits >= 8 && *text.at >= '8')
        width = 8;
    while (width < digits && g_ascii_isdigit(text.at[width]))
        width++;
    return MIN(width, digits);
}

static PrintedFrame perf_frame_without_spaces(Text text) {
    PrintedFrame frame = {.name = text, .inlined = text_drop_suffix(&text, "(inlined)")};
    const char *open = text_find_last(text, "(/");
    open = open ? open : text_find_last(text, "(");
    bool has_module = !frame.inlined && open && text_ends(text, ")");
    if (has_module)
        frame.module = (Text){open + 1, text.end - 1};
    frame.name = (Text){text.at + address_width(text, has_module), has_module ? open : text.end};
    return frame;
}

/* Unlike "add+5", an address has no offset. */
static bool is_address(Text text) {
    size_t digits = hex_digits(text);
    if (digits == text_size(text))
        return digits >= FEWEST_ADDRESS_DIGITS;
    return digits >= BUILD_ID_DIGITS &&
           text_starts(text_trim((Text){text.at + BUILD_ID_DIGITS, text.end}), "0x");
}

PrintedFrame bpftrace_frame(Text line, bool lost_spaces) {
    PrintedFrame frame = {.name = text_trim(line)};
    if (*line.at == '\t') {
        Text rest = line, first = text_take_word(&rest);
        if (lost_spaces) {
            frame = perf_frame_without_spaces(frame.name);
        } else if (text_size(rest) && text_is_number(first, 16)) {
            frame.name = rest;
            printed_take_module(&frame);
        }
    } else if (!is_blank(*line.at)) {
        frame.is_address = is_address(frame.name);
    }
    if (text_drop_prefix(&frame.name, "[inlined]")) {
        frame.inlined = true;
        frame.name = text_trim(frame.name);
    }
    /* A path may hold "@" too, as Go's modules do, and so may a name, as in "f@plt". */
    const char *at = text_find(frame.name, "@");
    const char *path = at ? text_find(frame.name, "@/") : NULL;
    at = path ? path : at ? text_find_last(frame.name, "@") : NULL;
    if (at && printed_set_source(&frame, (Text){at + 1, frame.name.end}))
        frame.name.end = at;
    printed_take_offset(&frame, true);
    if (text_is(frame.name, "<unwind failure>") || text_is(frame.name, "<unwindfailure>"))
        frame.name = text_of(TRUNCATED_FUNCTION);
    return frame;
}
