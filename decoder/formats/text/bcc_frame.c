#include "decoder/formats/text/bcc_frame.h"

/* Splits off "#3", or memleak's "3 [<ADDRESS>]", and returns true for the latter. */
static bool take_number(Text *text) {
    if (*text->at != '#' && !g_ascii_isdigit(*text->at))
        return false;
    Text rest = *text, number = text_take_word(&rest);
    bool has_hash = text_drop_prefix(&number, "#");
    if (!text_is_number(number, 10) || !text_starts(rest, has_hash ? "0x" : "[<"))
        return false;
    if (!has_hash)
        text_take_word(&rest);
    *text = rest;
    return !has_hash;
}

static bool take_address(Text *text) {
    Text rest = *text, address = text_take_word(&rest);
    bool found = text_size(rest) && (text_drop_prefix(&address, "0x") || text_size(address) >= 8) &&
                 text_is_number(address, 16);
    if (found)
        *text = rest;
    return found;
}

/* Splits off "(MODULE+0xOFFSET)". The offset distinguishes it from a parameter list. */
static bool take_module_and_offset(PrintedFrame *frame) {
    PrintedFrame parts = *frame;
    if (!printed_take_module(&parts))
        return false;
    PrintedFrame module = {.name = parts.module};
    if (!printed_take_offset(&module, false))
        return false;
    frame->name = parts.name;
    frame->module = module.name;
    return true;
}

/* "[MODULE]" follows an offset or "[unknown]", and so differs from "operator new []". */
static bool take_bracketed_module(PrintedFrame *frame) {
    const char *bracket = text_find_last(frame->name, " [");
    PrintedFrame parts = {.name = {frame->name.at, bracket}};
    if (!bracket || !(printed_take_offset(&parts, false) || text_is(parts.name, UNKNOWN_FUNCTION)))
        return false;
    parts.module = (Text){bracket + 2, frame->name.end - 1};
    *frame = parts;
    return true;
}

/* "NAME+0xOFFSET FILE:LINE", or "NAME@0xSTART [FILE:LINE]" for one of an address's names. */
static bool take_source(PrintedFrame *frame, const char *mark) {
    const char *at = text_find_last(frame->name, mark);
    if (!at)
        return false;
    Text source = {at + strlen(mark), frame->name.end};
    if (!text_is_number(text_take_word(&source), 16) ||
        (text_size(source) && !printed_set_source(frame, source)))
        return false;
    frame->name.end = at;
    frame->has_offset = true;
    return true;
}

static bool is_placeholder(Text name) {
    return !text_size(name) || text_is(name, "unknown") || text_is(name, "Unknown") ||
           text_is(name, "<null sym>") || text_is(name, "stack information lost");
}

PrintedFrame bcc_frame(Text text) {
    bool is_numbered = take_number(&text), has_address = is_numbered || take_address(&text);
    PrintedFrame frame = {.name = text};
    /* some releases print bytes literals under Python 3 */
    if (text_starts(text, "b'") && text_ends(text, "'"))
        frame.name = (Text){text.at + 2, MAX(text.at + 2, text.end - 1)};
    if (text_ends(frame.name, "]")) {
        if (!take_bracketed_module(&frame) && is_numbered && text_starts(text, "["))
            frame = (PrintedFrame){.module = {text.at + 1, text.end - 1}};
    } else if (text_starts(text, "[Missed ") && text_find(text, "] ")) {
        frame.name.end = text_find(text, "] ") + 1; /* offwaketime adds an error's number */
    } else {
        if (has_address)
            take_module_and_offset(&frame);
        if (!printed_take_offset(&frame, false) && !(is_numbered && take_source(&frame, "+0x")))
            take_source(&frame, "@0x");
    }
    if (is_placeholder(frame.name))
        frame.name = text_of(UNKNOWN_FUNCTION);
    return frame;
}
