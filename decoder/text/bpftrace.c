/* bpftrace maps whose keys include stacks. Each map is an event, and its other keys are the comm:
 *
 *     @[
 *         vfs_read+28
 *     ,
 *         main+67
 *     , web]: 7
 */
#include "decoder/profile/events.h"
#include "decoder/text/builder.h"
#include "decoder/text/lines.h"
#include "decoder/text/readers.h"

#define JSON_MAP_START "{\"type\": \"map\""

typedef struct {
    Lines lines;
    Builder builder;

    /* The entry being read. */
    bool is_open, has_stack, is_indented;
    uint64_t first_line;
    GString *map, *other_keys;
    uint32_t second_stack; /* where it starts among the frames; 0 if there is only one */
} Bpftrace;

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

bool bpftrace_recognise(Cursor head) {
    Text rest = head_text(head), map;
    for (Text line; text_take_line(&rest, &line);) {
        text_drop_prefix(&line, "^C");
        if (text_starts(line, JSON_MAP_START) && text_find(line, "\\n"))
            return true;
        if (take_map(&line, &map) &&
            (!text_size(text_trim(line)) || text_ends(text_trim(line), ",")))
            return true;
    }
    return false;
}

/* "[ADDRESS] [[inlined]] NAME[+OFFSET][@FILE:LINE] [(MODULE)]" */
static PrintedFrame parse_frame(Text line) {
    Text rest = line, first = text_take_word(&rest);
    bool has_address = text_starts(line, "\t") && text_size(rest) && text_is_number(first, 16);
    PrintedFrame frame = {.name = has_address ? rest : text_trim(line)};
    if (has_address)
        printed_take_module(&frame);
    frame.inlined |= text_drop_prefix(&frame.name, "[inlined] ");
    const char *at = text_find_last(frame.name, "@");
    if (at && printed_set_source(&frame, (Text){at + 1, frame.name.end}))
        frame.name.end = at;
    printed_take_offset(&frame, true);
    if (text_is(frame.name, "<unwind failure>"))
        frame.name = text_of(TRUNCATED_FUNCTION);
    return frame;
}

static void add_other_keys(Bpftrace *self, Text keys) {
    while (text_size(keys) && (is_blank(*keys.at) || *keys.at == ','))
        keys.at++;
    while (text_size(keys) && (is_blank(keys.end[-1]) || keys.end[-1] == ','))
        keys.end--;
    if (text_size(keys) && self->other_keys->len <= TEXT_MAX_SIZE) {
        g_string_append(self->other_keys, self->other_keys->len ? ", " : "");
        g_string_append_len(self->other_keys, keys.at, (gssize)text_size(keys));
    }
}

/* Nothing says which stack is the kernel's, but a kernel stack is rooted in one of its entries. */
static bool is_kernel_entry(const Profile *profile, const HeldFrame *root) {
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

static void put_kernel_leafward(Bpftrace *self) {
    HeldFrame *frames = self->builder.frames.at;
    uint32_t first = self->second_stack, second = self->builder.frames.count - first;
    if (!first || !second || !is_kernel_entry(self->builder.profile, &frames[first + second - 1]) ||
        is_kernel_entry(self->builder.profile, &frames[first - 1]))
        return;
    g_autofree HeldFrame *user = g_memdup2(frames, first * sizeof *frames);
    memmove(frames, frames + first, second * sizeof *frames);
    memcpy(frames + second, user, first * sizeof *frames);
}

/* A plain number, or stats()'s "count 3, average 2, total 6". */
static bool parse_value(Text value, Tally *tally) {
    if (text_to_number(value, 10, &tally->weight)) {
        tally->samples = tally->weight;
        return true;
    }
    bool is_stats = text_is(text_take_word(&value), "count");
    Text count = text_take_word(&value);
    return is_stats && text_drop_suffix(&count, ",") &&
           text_to_number(count, 10, &tally->samples) &&
           text_to_number(text_take_last_word(&value), 10, &tally->weight);
}

static void end_entry(Bpftrace *self, Text value) {
    Builder *builder = &self->builder;
    Tally tally = {0};
    self->is_open = false;
    if (!self->has_stack)
        return; /* some other map */
    const char *map = self->map->str;
    if (!parse_value(text_trim(value), &tally) ||
        (tally.event = builder_event(builder, text_of(map), map[1] ? map + 1 : "samples",
                                     "count")) == NO_INDEX) {
        lines_skip(&self->lines, self->first_line);
        return;
    }
    put_kernel_leafward(self);
    tally.thread = builder_thread(builder, text_of(self->other_keys->str), -1, -1);
    tally.stack = builder_finish_stack(builder);
    if (tally.samples)
        profile_tally(builder->profile, tally);
    builder_advance(builder, tally.samples);
    lines_count(&self->lines, true);
}

/* The part of a line that is between stacks: other keys, and perhaps the entry's end. */
static void take_keys(Bpftrace *self, Text text) {
    const char *end = text_find_last(text, "]:");
    Text keys = text_trim((Text){text.at, end ? end : text.end});
    /* A stack that is empty leaves an empty key. */
    self->has_stack |= !end || !text_size(keys) || text_starts(keys, ",") || text_ends(keys, ",") ||
                       text_find(keys, ", ,");
    add_other_keys(self, keys);
    if (!self->second_stack)
        self->second_stack = self->builder.frames.count;
    if (end)
        end_entry(self, (Text){end + 2, text.end});
}

/* Some modes do not indent their frames, but none indents only some. */
static void take_frame(Bpftrace *self, Text line) {
    if (self->is_indented && !is_blank(*line.at)) {
        lines_skip(&self->lines, self->lines.number);
        return;
    }
    self->is_indented = is_blank(*line.at);
    PrintedFrame frame = parse_frame(line);
    builder_push(&self->builder, &frame);
}

/* Whatever the script prints around its maps is none of our business. */
static void take_line(Bpftrace *self, Text line) {
    Text map;
    text_drop_prefix(&line, "^C");
    if (take_map(&line, &map)) {
        if (self->is_open)
            lines_skip(&self->lines, self->first_line);
        self->is_open = true;
        self->has_stack = self->is_indented = false;
        self->first_line = self->lines.number;
        self->second_stack = self->builder.frames.count = 0;
        g_string_append_len(g_string_truncate(self->map, 0), map.at, (gssize)text_size(map));
        g_string_truncate(self->other_keys, 0);
        take_keys(self, line);
    } else if (self->is_open && (text_starts(line, ",") || text_starts(line, "]:"))) {
        take_keys(self, line);
    } else if (self->is_open && text_size(text_trim(line))) {
        take_frame(self, line);
    }
}

/* `-f json` has the same keys as text, so write them out as text again. */
static void take_json(Bpftrace *self, Text line) {
    g_autoptr(json_t) message = json_loadb(line.at, text_size(line), 0, NULL);
    json_t *maps = json_object_get(message, "data");
    if (!maps)
        lines_skip(&self->lines, self->lines.number);
    for (void *map = json_object_iter(maps); map; map = json_object_iter_next(maps, map)) {
        json_t *entries = json_object_iter_value(map);
        for (void *entry = json_object_iter(entries); entry;
             entry = json_object_iter_next(entries, entry)) {
            g_autofree char *value =
                json_dumps(json_object_iter_value(entry), JSON_ENCODE_ANY | JSON_COMPACT);
            g_autofree char *text = g_strdup_printf("%.256s[%s]: %s", json_object_iter_key(map),
                                                    json_object_iter_key(entry), value);
            for (Text rest = text_of(text), part; text_take_line(&rest, &part);)
                take_line(self, part);
        }
    }
}

bool bpftrace_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    g_autoptr(GString) map = g_string_new(NULL);
    g_autoptr(GString) other_keys = g_string_new(NULL);
    Bpftrace self = {.builder = {profile, options->progress}, .map = map, .other_keys = other_keys};
    lines_init(&self.lines, input);
    for (Text line; lines_next(&self.lines, &line);)
        (text_starts(line, JSON_MAP_START) ? take_json : take_line)(&self, line);
    if (self.is_open)
        lines_skip(&self.lines, self.first_line);
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "bpftrace maps of numbers", error);
    lines_clear(&self.lines);
    return read;
}
