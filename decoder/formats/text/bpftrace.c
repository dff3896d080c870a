/* bpftrace maps whose keys include stacks. Each map is an event, and its other keys are the comm:
 *
 *     @[
 *         vfs_read+28
 *     ,
 *         main+67
 *     , web]: 7
 */
#include "decoder/formats/common/builder.h"
#include "decoder/formats/text/bpftrace_json.h"
#include "decoder/formats/text/cut.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"

/* A frame in each of bpftrace's stack modes:
 *
 *     bpftrace   [[inlined]] NAME[+OFFSET][@FILE:LINE]
 *     perf       <tab>ADDRESS NAME[+OFFSET] [(MODULE)]
 *     raw        ADDRESS
 *     build_id   BUILD-ID 0xOFFSET
 */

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

/* `lost_spaces` is for JSON keys, from which bpftrace 0.24 and later remove every space. */
static PrintedFrame bpftrace_frame(Text line, bool lost_spaces) {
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

typedef struct {
    Lines lines;
    Builder builder;
    const GivenEvent *given;
    ValueOrder order; /* of the latest map */

    /* The entry being read. */
    bool is_open, has_stack, is_indented, lost_spaces;
    uint64_t first_line;
    GString *map, *other_keys;
    uint32_t second_stack; /* where it starts among the frames; 0 if there is only one */
} BpftraceReader;

/* Splits "@name[" off the start of an entry. */
static bool take_map(Text *line, Text *map) {
    *map = (Text){line->at, line->at + text_starts(*line, "@")};
    while (text_size(*map) && map->end < line->end &&
           (g_ascii_isalnum(*map->end) || *map->end == '_'))
        map->end++;
    if (!text_size(*map) || !text_starts((Text){map->end, line->end}, "["))
        return false;
    line->at = map->end + 1;
    return true;
}

/* A stack starts on a new line: as the first key, a later one, or part of a tuple or record. */
static bool leads_to_stack(Text keys) {
    keys = text_trim(keys);
    return !text_size(keys) || text_ends(keys, ",") || text_ends(keys, "(") ||
           text_ends(keys, " =");
}

bool bpftrace_recognise(Cursor head) {
    Text rest = head_text(head), map;
    for (Text line; text_take_line(&rest, &line);) {
        text_drop_prefix(&line, "^C");
        if ((bpftrace_json_has_map(line) && text_find(line, "\\n")) ||
            (take_map(&line, &map) && leads_to_stack(line)))
            return true;
    }
    return false;
}

static bool is_one_of(char c, const char *characters) {
    return c && strchr(characters, c);
}

/* Leaves out the label of a stack that follows, and the brackets that enclose a stack. */
static Text without_tuple_marks(Text keys) {
    if (text_drop_suffix(&keys, "=")) {
        while (text_size(keys) && !is_one_of(keys.end[-1], ",({"))
            keys.end--;
    }
    int64_t open = 0;
    for (const char *at = keys.at; at < keys.end; at++)
        open += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
    for (; open && text_size(keys); keys = text_trim(keys)) {
        const char *marks = open > 0 ? "({" : ")}";
        if (is_one_of(keys.end[-1], marks))
            keys.end--;
        else if (is_one_of(*keys.at, marks))
            keys.at++;
        else
            break;
        open += open > 0 ? -1 : 1;
    }
    return keys;
}

static void add_other_keys(BpftraceReader *self, Text keys) {
    keys = without_tuple_marks(keys);
    while (text_size(keys) && (is_blank(*keys.at) || *keys.at == ','))
        keys.at++;
    while (text_size(keys) && (is_blank(keys.end[-1]) || keys.end[-1] == ','))
        keys.end--;
    if (text_size(keys) && self->other_keys->len <= TEXT_MAX_SIZE) {
        g_string_append(self->other_keys, self->other_keys->len ? ", " : "");
        g_string_append_len(self->other_keys, keys.at, (gssize)text_size(keys));
    }
}

/* The output does not label the kernel stack, but its root is one of the kernel's entry points. */
static bool is_kernel_entry(const Profile *profile, const InternedFrame *root) {
    static const char *const prefixes[] = {"entry_SYS",      "do_syscall_", "asm_",
                                           "ret_from_",      "el0",         "el1",
                                           "system_call",    "page_fault",  "secondary_startup",
                                           "common_startup", "0xffff",      "ffffff"};
    const char *name = profile_text(profile, profile->functions.at[root->frame.function].name);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

static void put_kernel_stack_innermost(BpftraceReader *self) {
    InternedFrame *frames = self->builder.frames.at;
    uint32_t first = self->second_stack, second = self->builder.frames.count - first;
    if (!first || !second || !is_kernel_entry(self->builder.profile, &frames[first + second - 1]) ||
        is_kernel_entry(self->builder.profile, &frames[first - 1]))
        return;
    g_autofree InternedFrame *user = g_memdup2(frames, first * sizeof *frames);
    memmove(frames, frames + first, second * sizeof *frames);
    memcpy(frames + second, user, first * sizeof *frames);
}

/* The number after a label, as in "count 3," or ".count = 3,". */
static bool parse_member(Text value, const char *label, uint64_t *number) {
    const char *at = text_find(value, label);
    if (!at)
        return false;
    Text rest = text_trim((Text){at + strlen(label), value.end});
    text_drop_prefix(&rest, "=");
    Text digits = text_take_word(&rest);
    if (!text_drop_suffix(&digits, ","))
        text_drop_suffix(&digits, ")");
    return text_to_number(digits, 10, number);
}

/* A plain number, or stats() as "count 3, average 2, total 6", as a record or as a tuple. */
static bool parse_value(const BpftraceReader *self, Text value, Tally *tally) {
    if (text_to_number(value, 10, &tally->weight)) {
        tally->samples = given_event_samples(self->given, tally->weight);
        return true;
    }
    bool is_closed = text_starts(value, "count ") || text_ends(value, "}") || text_ends(value, ")");
    return is_closed && text_find(value, "average ") &&
           parse_member(value, "count ", &tally->samples) &&
           parse_member(value, "total ", &tally->weight);
}

/* Each map is an event, so a given event fits only a script with one map of stacks. */
static uint32_t event_of_map(BpftraceReader *self) {
    const char *map = self->map->str;
    if (*self->given->name)
        return builder_event(&self->builder, text_of(map), self->given->name, self->given->unit);
    return builder_event(&self->builder, text_of(map), map[1] ? map + 1 : "samples", "count");
}

/* `value` is NULL if it is not a number. */
static void end_entry(BpftraceReader *self, const Tally *value) {
    Builder *builder = &self->builder;
    Tally tally = value ? *value : (Tally){0};
    self->is_open = false;
    if (!self->has_stack)
        return; /* a map without stacks */
    if (!value || (tally.event = event_of_map(self)) == NO_INDEX) {
        lines_skip(&self->lines, self->first_line);
        return;
    }
    order_add(&self->order, tally.weight);
    put_kernel_stack_innermost(self);
    tally.thread = builder_thread(builder, text_of(self->other_keys->str), -1, -1);
    tally.stack = builder_finish_stack(builder);
    if (tally.samples)
        profile_tally(builder->profile, tally);
    builder_advance(builder, tally.samples);
    lines_count(&self->lines, true);
}

/* Handles the part of a line that lies between stacks. */
static void take_keys(BpftraceReader *self, Text keys, bool is_last) {
    keys = text_trim(keys);
    /* A stack that is empty leaves an empty key. */
    self->has_stack |= !is_last || !text_size(keys) || text_starts(keys, ",") ||
                       text_ends(keys, ",") || text_find(keys, ", ,");
    add_other_keys(self, keys);
    if (!self->second_stack)
        self->second_stack = self->builder.frames.count;
    self->is_indented = false;
}

/* "count 3, average 2, total 6" is cut if the total is too small for the other two. */
static bool value_is_cut(const BpftraceReader *self, Text text, const Tally *value) {
    uint64_t average = 0;
    if (!text_starts(text, "count "))
        return text_is_number(text, 10) && order_shows_cut(&self->order, value->weight);
    return value->samples && parse_member(text, "average ", &average) &&
           value->weight / value->samples < average;
}

/* Handles a line with other keys and, optionally, the entry's value. */
static void take_keys_and_value(BpftraceReader *self, Text text) {
    const char *end = text_find_last(text, "]:");
    take_keys(self, (Text){text.at, end ? end : text.end}, end != NULL);
    if (!end)
        return;
    Tally value = {0};
    Text printed = text_trim((Text){end + 2, text.end});
    bool parsed = parse_value(self, printed, &value);
    if (self->lines.is_unterminated && self->has_stack &&
        (parsed ? value_is_cut(self, printed, &value) : !text_starts(printed, "-")))
        return; /* the entry stays open, which marks the input as truncated */
    end_entry(self, parsed ? &value : NULL);
}

/* Some stack modes do not indent frames, but no mode mixes the two styles. */
static void take_frame(BpftraceReader *self, Text line) {
    if (self->is_indented && !is_blank(*line.at)) {
        lines_skip(&self->lines, self->lines.number);
        return;
    }
    self->is_indented = is_blank(*line.at);
    PrintedFrame frame = bpftrace_frame(line, self->lost_spaces);
    builder_push(&self->builder, &frame);
}

static void begin_entry(BpftraceReader *self, Text map) {
    enum {
        LONGEST_MAP_NAME = 256
    };
    if (self->is_open)
        lines_skip(&self->lines, self->first_line);
    self->is_open = true;
    self->has_stack = self->lost_spaces = false;
    self->first_line = self->lines.number;
    self->second_stack = self->builder.frames.count = 0;
    map.end = map.at + MIN(text_size(map), LONGEST_MAP_NAME);
    if (!text_is(map, self->map->str))
        self->order = (ValueOrder){0};
    g_string_append_len(g_string_truncate(self->map, 0), map.at, (gssize)text_size(map));
    g_string_truncate(self->other_keys, 0);
}

/* Whether the line follows a stack: it starts another key, or ends a tuple, a record or the
 * keys. */
static bool follows_stack(Text line) {
    return text_starts(line, ",") || text_starts(line, "]:") || text_starts(line, ")") ||
           text_starts(line, " }") || text_starts(line, "}");
}

/* Ignores anything that the script prints outside its maps. */
static void take_line(BpftraceReader *self, Text line) {
    Text map;
    text_drop_prefix(&line, "^C");
    if (take_map(&line, &map)) {
        begin_entry(self, map);
        take_keys_and_value(self, line);
    } else if (!self->is_open) {
        if (self->lines.is_unterminated)
            self->lines.is_cut = (text_starts(line, "@") && !text_find(line, ":")) ||
                                 (text_starts(line, "{") && !text_ends(line, "}"));
    } else if (follows_stack(line)) {
        take_keys_and_value(self, line);
    } else if (text_size(text_trim(line)) && !self->lines.is_unterminated) {
        take_frame(self, line);
    }
}

/* A number that a double cannot hold is written as a string. */
static bool parse_json_number(const json_t *json, uint64_t *number) {
    if (json_is_string(json))
        return text_to_number(text_of(json_string_value(json)), 10, number);
    *number = (uint64_t)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) >= 0;
}

static bool parse_json_value(const BpftraceReader *self, const json_t *json, Tally *tally) {
    if (json_object_get(json, "average"))
        return parse_json_number(json_object_get(json, "count"), &tally->samples) &&
               parse_json_number(json_object_get(json, "total"), &tally->weight);
    bool parsed = parse_json_number(json, &tally->weight);
    tally->samples = given_event_samples(self->given, tally->weight);
    return parsed;
}

/* A JSON key has the same layout as in text: its first and last lines hold no frame. */
static void take_json_entry(void *context, Text map, Text key, const json_t *json) {
    BpftraceReader *self = context;
    begin_entry(self, text_size(map) ? map : text_of("@"));
    self->lost_spaces = !text_find(key, " ");
    for (bool is_first = true, is_last = false; !is_last; is_first = false) {
        const char *end = text_find(key, "\n");
        Text line = {key.at, end ? end : key.end};
        is_last = !end;
        key.at = end ? end + 1 : key.end;
        if (is_first || is_last || follows_stack(line))
            take_keys(self, line, is_last);
        else if (text_size(text_trim(line)))
            take_frame(self, line);
    }
    Tally value = {0};
    end_entry(self, parse_json_value(self, json, &value) ? &value : NULL);
}

static void take_json(BpftraceReader *self, Text line) {
    if (bpftrace_json_read(line, take_json_entry, self))
        return;
    if (self->lines.is_unterminated)
        self->lines.is_cut = true;
    else
        lines_skip(&self->lines, self->lines.number);
}

bool bpftrace_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    g_autoptr(GString) map = g_string_new(NULL);
    g_autoptr(GString) other_keys = g_string_new(NULL);
    BpftraceReader self = {.builder = builder_make(profile, options->progress),
                           .given = &options->event,
                           .map = map,
                           .other_keys = other_keys};
    lines_init(&self.lines, input, options);
    for (Text line; lines_next(&self.lines, &line);)
        (is_bpftrace_json(line) ? take_json : take_line)(&self, line);
    self.lines.is_cut |= self.is_open;
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "bpftrace maps of numbers", error);
    lines_clear(&self.lines);
    return read;
}
