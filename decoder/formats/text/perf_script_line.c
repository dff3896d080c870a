#include "decoder/formats/text/perf_script_line.h"

enum {
    PERIOD_COLUMN_WIDTH = 10,
    ADDRESS_COLUMN_WIDTH = 16,
    LONGEST_COMM = 16,
    LONGEST_LEAD = 256
};

static bool parse_id(Text text, int32_t *id) {
    uint64_t value = 0;
    bool parsed = text_is(text, "-1") || (text_to_number(text, 10, &value) && value <= INT32_MAX);
    *id = text_is(text, "-1") ? -1 : (int32_t)value;
    return parsed;
}

static bool parse_ids(Text word, Heading *heading) {
    const char *slash = text_find(word, "/");
    int32_t pid = -1, tid = -1;
    if (!parse_id((Text){slash ? slash + 1 : word.at, word.end}, &tid) ||
        (slash && !parse_id((Text){word.at, slash}, &pid)))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool parse_cpu(Text word, Heading *heading) {
    int32_t cpu = 0;
    if (!text_drop_prefix(&word, "[") || !text_drop_suffix(&word, "]") ||
        !(parse_id(word, &cpu) || text_starts(word, "-")))
        return false;
    heading->cpu_plus_one = text_starts(word, "-") ? 0 : (uint32_t)cpu + 1;
    return true;
}

/* The letters of the `misc` field. */
static bool is_mode(Text word) {
    return text_size(word) && text_size(word) <= 3 && strchr("KUHGg", *word.at) &&
           !text_find(word, "/") && (text_size(word) == 1 || strchr("MESp", word.at[1]));
}

/* "COMM PID/TID [CPU] MODE", from the right. Returns whether it had an id or a CPU. */
static bool parse_lead(Text lead, Heading *heading) {
    Text rest = lead, word = text_take_last_word(&rest);
    if (is_mode(word)) {
        Text further = rest, before = text_take_last_word(&further);
        if (parse_cpu(before, heading) || parse_ids(before, &(Heading){0})) {
            rest = further;
            word = before;
        }
    }
    bool has_cpu = parse_cpu(word, heading);
    if (has_cpu) {
        lead = rest;
        word = text_take_last_word(&rest);
    }
    bool has_ids = parse_ids(word, heading);
    heading->comm = text_trim(has_ids ? rest : lead);
    return has_cpu || has_ids;
}

static bool parse_time(Text word, size_t fewest_decimals, uint64_t *time) {
    const char *point = text_drop_suffix(&word, ":") ? text_find(word, ".") : NULL;
    if (!point)
        return false;
    Text decimals = {point + 1, word.end};
    uint64_t seconds = 0, fraction = 0;
    if (text_size(decimals) < fewest_decimals || text_size(decimals) > 9 ||
        !text_to_number(decimals, 10, &fraction) ||
        !text_to_number((Text){word.at, point}, 10, &seconds))
        return false;
    for (size_t digits = text_size(decimals); digits < 9; digits++)
        fraction *= 10;
    *time = seconds < INT64_MAX / 1000000000 ? MAX(seconds * 1000000000 + fraction, 1) : 0;
    return true;
}

/* "9p:9p_client_req:" is an event, but "34.5:" is not. */
static bool is_event(Text word) {
    return text_ends(word, ":") && !text_ends(word, "::") && text_size(word) > 1 &&
           !(g_ascii_isdigit(*word.at) && g_ascii_isdigit(word.end[-2]));
}

/* Whether a word is a number that fills perf's column for addresses, which starts after `before`.
 * Only that tells it from a period, or from a function called "add". */
static bool is_address_column(const char *before, Text word) {
    return word.end - before > ADDRESS_COLUMN_WIDTH && text_is_number(word, 16);
}

/* Where the last such number starts, or NULL. */
static const char *last_address_column(Text text) {
    const char *found = NULL;
    for (const char *before = text.at; text_size(text);) {
        Text word = text_take_word(&text);
        found = is_address_column(before, word) ? word.at : found;
        before = word.end;
    }
    return found;
}

static void take_event(Text word, Heading *heading) {
    heading->event = (Text){word.at, word.end - 1};
}

/* "PERIOD EVENT: REST". Without an event, a period must be told from an address. */
static void parse_tail(Text tail, Heading *heading) {
    Text rest = tail, word = text_take_word(&rest), further = rest, next = text_take_word(&further);
    if (text_to_number(word, 10, &heading->period) &&
        (is_event(next) ||
         (!is_address_column(tail.at, word) && (!text_size(next) || text_is_number(next, 16))))) {
        heading->has_period = true;
        tail = rest;
        word = next;
        rest = further;
    }
    if (is_event(word))
        take_event(word, heading);
    heading->rest = text_trim(is_event(word) ? rest : tail);
}

static bool find_time(Text line, size_t fewest_decimals, Heading *heading) {
    static const Heading unknown = {.pid = -1, .tid = -1};
    *heading = unknown;
    heading->comm = heading->event = (Text){line.at, line.at};
    Text rest = text_trim(line);
    rest.end = rest.at + MIN(text_size(rest), LONGEST_LEAD);
    for (const char *colon; (colon = memchr(rest.at, ':', text_size(rest)));) {
        rest.at = colon + 1;
        if (rest.at < line.end && !is_blank(*rest.at))
            continue;
        Text lead = {line.at, rest.at}, word = text_take_last_word(&lead);
        if (parse_time(word, fewest_decimals, &heading->time)) {
            parse_lead((Text){line.at, word.at}, heading);
            parse_tail((Text){word.end, line.end}, heading);
            return true;
        }
    }
    return false;
}

/* perf prints six or nine decimals. With fewer it may be part of a thread's name. */
bool heading_by_time(Text line, Heading *heading) {
    return find_time(line, 6, heading) || find_time(line, 3, heading);
}

/* With no time between them, a period differs from a thread id by its wider column. */
static bool take_period(Text *lead, Heading *heading) {
    Text rest = *lead, word = text_take_last_word(&rest);
    bool after_ids = parse_lead(rest, &(Heading){0}) && word.at - rest.end > 1;
    bool is_wide = word.end - (text_size(rest) ? rest.end : lead->at) >= PERIOD_COLUMN_WIDTH;
    heading->has_period = (is_wide || after_ids) && text_to_number(word, 10, &heading->period);
    if (heading->has_period)
        *lead = rest;
    return heading->has_period;
}

void heading_by_position(Text line, Heading *heading) {
    *heading = (Heading){
        .pid = -1, .tid = -1, .event = {line.end, line.end}, .rest = {line.end, line.end}};
    take_period(&line, heading);
    parse_lead(line, heading);
}

bool heading_by_event(Text line, Heading *heading) {
    for (Text rest = line; text_size(rest) && rest.at - line.at < LONGEST_LEAD;) {
        Text word = text_take_word(&rest);
        if (!is_event(word))
            continue;
        heading_by_position((Text){line.at, word.at}, heading);
        if (heading->has_period || heading->tid != -1 || heading->cpu_plus_one) {
            take_event(word, heading);
            heading->rest = rest;
            return true;
        }
    }
    return false;
}

bool heading_by_address(Text line, Heading *heading) {
    const char *address = last_address_column(line);
    if (!address)
        return false;
    heading_by_position((Text){line.at, address}, heading);
    heading->rest = text_trim((Text){address, line.end});
    return text_find(heading->rest, " ") && text_size(heading->comm) <= LONGEST_COMM;
}

bool perf_script_has_frame_shape(Text line) {
    Text rest = line, address = text_take_word(&rest);
    return text_starts(line, "\t") &&
           (is_address_column(line.at, address) ||
            (text_is_number(address, 16) && text_ends(rest, ")") && text_find(rest, " (")));
}

bool perf_script_is_bare_frame(Text line) {
    PrintedFrame frame;
    Heading heading;
    return text_ends(text_trim(line), ")") && perf_script_frame(line, &frame) &&
           (frame.inlined || text_starts(frame.module, "/") || text_starts(frame.module, "[")) &&
           !heading_by_time(line, &heading);
}

bool perf_script_frame(Text line, PrintedFrame *frame) {
    *frame = (PrintedFrame){0};
    if (!text_to_number(text_take_word(&line), 16, &frame->address))
        return false;
    frame->name = line;
    printed_take_module(frame);
    printed_take_offset(frame, false);
    return true;
}

/* Other numbers may come first, such as a data address; the frame's is the last before a name. A
 * tracepoint's fields can hold numbers too, so there the frame must have its module. */
bool perf_script_frame_in(Text rest, PrintedFrame *frame) {
    bool after_fields = false;
    while (text_size(rest)) {
        Text from = rest, word = text_take_word(&rest), further = rest,
             next = text_take_word(&further);
        bool is_address = text_is_number(word, 16) && (!after_fields || text_size(word) >= 6);
        bool name_follows =
            !text_is_number(next, 16) || !text_size(further) || text_starts(further, "(");
        if (is_address && name_follows && (!after_fields || text_ends(from, ")"))) {
            /* A page fault's data address has a name too. */
            const char *later = last_address_column((Text){word.end, from.end});
            return perf_script_frame((Text){later ? later : from.at, from.end}, frame);
        }
        after_fields |= !is_address;
    }
    return false;
}

bool perf_script_source(Text line, PrintedFrame *source) {
    line = text_trim(line);
    *source = (PrintedFrame){.inlined = text_drop_suffix(&line, " (inlined)")};
    return printed_set_source(source, line) || text_ends(line, "]") || text_ends(line, "?");
}

/* Without indentation, "add more" is taken for words and "4e5 add" for a frame. */
bool perf_script_frame_line(Text line, PrintedFrame *frame) {
    if (!perf_script_frame(line, frame))
        return false;
    if (is_blank(*line.at) || text_size(frame->module) || frame->address > UINT32_MAX)
        return true;
    Text address = text_take_word(&line);
    while (text_size(address) && !g_ascii_isdigit(*address.at))
        address.at++;
    return text_size(address) > 0;
}

/* Logs also have numbers before a word with a colon, so more evidence is required. */
bool perf_script_is_surely_heading(Text line) {
    Heading heading;
    PrintedFrame frame;
    if (heading_by_time(line, &heading))
        return heading.has_period || text_size(heading.event) || heading.cpu_plus_one ||
               perf_script_frame_in(heading.rest, &frame);
    if (text_find(line, ";") || text_starts(line, "#"))
        return false;
    if (heading_by_event(line, &heading))
        return heading.cpu_plus_one ||
               (perf_script_frame_in(heading.rest, &frame) && text_size(frame.module));
    return heading_by_address(line, &heading) && perf_script_frame(heading.rest, &frame) &&
           text_size(frame.module);
}
