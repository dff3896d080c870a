/* The stacks that bcc's tools print, leaf first. Most put the value last, and the allocation tools
 * put it first:
 *
 *         vfs_read                   8192 bytes allocated at:
 *         --                             malloc+0x0
 *         main                           main+0x43
 *         -                web (812)
 *             7
 */
#include "decoder/profile/events.h"
#include "decoder/text/builder.h"
#include "decoder/text/lines.h"
#include "decoder/text/readers.h"

typedef struct {
    const char *banner, *name, *event, *unit;
    bool has_owner; /* older releases print it as a bare last line */
} Tool;

static const Tool profile_tool = {"Sampling ", "profile", "samples", "count", true};
static const Tool offcputime = {"Tracing off-CPU time", "offcputime", OFF_CPU_EVENT, "microseconds",
                                true};
static const Tool wakeups = {"Tracing blocked time", "wakeups", "blocked", "microseconds", false};
static const Tool stackcount = {"Tracing ", "stackcount", "calls", "count", false};
static const Tool mallocstacks = {"Attaching to malloc", "mallocstacks", "alloc_space", "bytes",
                                  false};
static const Tool memleak = {"Attaching to ", "memleak", "inuse_space", "bytes", false};
static const Tool unknown_tool = {"", "samples", "samples", "count", false};

typedef struct {
    Lines lines;
    Builder builder;
    const Tool *tool;
    Vec(Tally) tallies; /* of memleak's latest report */

    /* The stack being read. */
    Thread owner;
    bool has_owner;
    size_t frame_indent;
    bool frame_has_offset; /* or is [unknown], as all of mallocstacks' are */
    bool has_heading;
    uint64_t bytes, allocations;

    /* Redirected, mallocstacks writes each stack's leaf ahead of its heading. */
    bool leaf_comes_first;
    uint32_t leaf_function;
} Bcc;

static const Tool *tool_of_banner(Text line) {
    static const Tool *const tools[] = {&profile_tool, &offcputime,   &wakeups,
                                        &stackcount,   &mallocstacks, &memleak};
    bool is_banner = text_find(line, "Ctrl") || text_ends(text_trim(line), " secs.");
    for (size_t i = 0; is_banner && i < G_N_ELEMENTS(tools); i++)
        if (text_starts(line, tools[i]->banner) &&
            (tools[i] != &stackcount || text_find(line, " functions for ")))
            return tools[i];
    return NULL;
}

/* "8192 bytes allocated at:" or "4096 bytes in 2 allocations from stack". */
static const Tool *parse_heading(Text line, uint64_t *bytes, uint64_t *allocations) {
    *allocations = 1;
    if (!text_to_number(text_take_word(&line), 10, bytes))
        return NULL;
    if (text_is(line, "bytes allocated at:"))
        return &mallocstacks;
    bool is_leak = text_drop_prefix(&line, "bytes in ") &&
                   text_to_number(text_take_word(&line), 10, allocations) &&
                   text_is(line, "allocations from stack");
    return is_leak ? &memleak : NULL;
}

static size_t indent_of(Text line) {
    return (size_t)(text_trim(line).at - line.at);
}

/* Indented lines above an indented number could be anything, so a tool's banner, an owner or the
 * blank line after the number must bear it out. */
bool bcc_recognise(Cursor head) {
    Text rest = head_text(head);
    size_t indent_before = 0;
    bool is_vouched = false, after_value = false;
    for (Text line; text_take_line(&rest, &line);) {
        uint64_t bytes = 0, allocations = 0;
        if (parse_heading(line, &bytes, &allocations) ||
            (after_value && (is_vouched || is_chatter(line))))
            return true;
        if (is_chatter(line))
            continue;
        size_t indent = indent_of(line);
        bool is_number = text_is_number(text_trim(line), 10);
        is_vouched |= tool_of_banner(line) || text_starts(line, "    -       ");
        after_value =
            is_number && (indent == 4 || indent == 8) && (indent_before == 2 || indent_before == 4);
        indent_before = is_number ? 0 : indent;
    }
    return after_value;
}

/* "[ADDRESS] NAME[+0xOFFSET [[MODULE]]]" */
static PrintedFrame parse_frame(Text text) {
    Text rest = text, address = text_take_word(&rest);
    bool has_address = (text_drop_prefix(&address, "0x") || text_size(address) >= 8) &&
                       text_is_number(address, 16);
    PrintedFrame frame = {.name = has_address && text_size(rest) ? rest : text};
    if (text_starts(frame.name, "b'") &&
        text_ends(frame.name, "'")) /* under Python 3, for a while */
        frame.name = (Text){frame.name.at + 2, MAX(frame.name.at + 2, frame.name.end - 1)};
    const char *bracket = text_ends(frame.name, "]") ? text_find_last(frame.name, " [") : NULL;
    PrintedFrame in_module = {.name = {frame.name.at, bracket}};
    if (bracket &&
        (printed_take_offset(&in_module, false) || text_is(in_module.name, UNKNOWN_FUNCTION))) {
        in_module.module = (Text){bracket + 2, frame.name.end - 1};
        return in_module;
    }
    printed_take_offset(&frame, false);
    return frame;
}

/* "COMM (ID)", "COMM [ID]", "COMM ID" or just "COMM". */
static void set_owner(Bcc *self, Text text) {
    Text comm = text, word = text_take_last_word(&comm);
    if (text_ends(word, ")") || text_ends(word, "]"))
        word = (Text){word.at + 1, MAX(word.at + 1, word.end - 1)};
    uint64_t id = 0;
    bool has_id = text_to_number(word, 10, &id) && id <= INT32_MAX;
    bool is_thread = self->tool == &offcputime || self->tool == &wakeups;
    self->owner =
        (Thread){has_id && !is_thread ? (int32_t)id : -1, has_id && is_thread ? (int32_t)id : -1,
                 builder_name(&self->builder, has_id ? comm : text_trim(text))};
    self->has_owner = true;
}

static void end_stack(Bcc *self, uint64_t weight, uint64_t samples) {
    Builder *builder = &self->builder;
    Profile *profile = builder->profile;
    if (!self->has_owner)
        self->owner = (Thread){-1, -1, NO_NAME};
    if (!self->has_owner && self->tool->has_owner && builder->frames.count)
        self->owner.comm =
            profile->functions.at[builder->frames.at[--builder->frames.count].frame.function].name;
    Tally tally = {
        .event =
            builder_event(builder, text_of(self->tool->name), self->tool->event, self->tool->unit),
        .thread = profile_thread(profile, self->owner),
        .samples = samples,
        .weight = weight,
    };
    tally.stack = builder_finish_stack(builder);
    if (self->tool == &memleak)
        vec_push(&self->tallies, tally);
    else
        profile_tally(profile, tally);
    builder_advance(&self->builder, tally.samples);
    self->has_owner = self->has_heading = false;
}

static void end_allocation(Bcc *self) {
    if (self->has_heading)
        end_stack(self, self->bytes, self->allocations);
}

static void begin_allocation(Bcc *self, const Tool *tool, uint64_t bytes, uint64_t allocations) {
    Builder *builder = &self->builder;
    HeldFrame leaf =
        builder->frames.count ? builder->frames.at[builder->frames.count - 1] : (HeldFrame){0};
    if (tool == &mallocstacks && !self->has_heading && builder->frames.count) {
        self->leaf_comes_first = true;
        self->leaf_function = leaf.frame.function;
    }
    bool carried = self->leaf_comes_first && builder->frames.count &&
                   leaf.frame.function == self->leaf_function;
    builder->frames.count -= carried;
    end_allocation(self);
    builder->frames.count = 0;
    if (carried)
        vec_push(&builder->frames, leaf);
    self->tool = tool;
    self->has_heading = true;
    self->bytes = bytes;
    self->allocations = allocations;
}

/* offwaketime and wakeuptime put one task above the stack and the other below. As in their folded
 * output, the upper one is the leaf and the lower one the owner. */
static void take_task(Bcc *self, Text text) {
    Text label = text_take_word(&text);
    bool is_upper = !self->builder.frames.count;
    self->tool = &wakeups;
    set_owner(self, text);
    if (!is_upper)
        return;
    g_autofree char *name = g_strdup_printf("%.*s %s", (int)text_size(label), label.at,
                                            profile_text(self->builder.profile, self->owner.comm));
    builder_push(&self->builder, &(PrintedFrame){.name = text_of(name)});
}

static bool is_delimiter(Text text) {
    Text first = text_take_word(&text);
    return (text_is(first, "--") || text_is(first, "-")) &&
           (!text_size(text) || text_is(text, "--") || text_is(text, "-"));
}

static void take_indented(Bcc *self, Text line) {
    Text text = text_trim(line);
    uint64_t value = 0;
    if (text_to_number(text, 10, &value)) {
        if (!self->has_heading) /* else it repeats the heading's */
            end_stack(self, value, g_str_equal(self->tool->unit, "count") ? value : 1);
    } else if (text_starts(text, "waker: ") || text_starts(text, "target: ")) {
        take_task(self, text);
    } else if (is_delimiter(text)) {
        if (self->tool == &wakeups && text_size(text) > 2) /* between two tasks, not within one */
            builder_push(&self->builder, &(PrintedFrame){.name = text_of("--")});
    } else if (text_drop_prefix(&text, "-  ") ||
               (text_ends(text, "]") && indent_of(line) == 4 &&
                (self->tool == &stackcount ||
                 (self->builder.frames.count && self->frame_indent == 2)) &&
                text_find(text, " ["))) {
        set_owner(self, text);
    } else if (!text_starts(text, "addr = ")) {
        PrintedFrame frame = parse_frame(text);
        builder_push(&self->builder, &frame);
        self->frame_indent = indent_of(line);
        self->frame_has_offset = text_find(text, "+0x") || text_is(text, UNKNOWN_FUNCTION);
    }
}

static bool take_line(Bcc *self, Text line) {
    uint64_t bytes = 0, allocations = 0;
    const Tool *tool = parse_heading(line, &bytes, &allocations);
    if (tool) {
        begin_allocation(self, tool, bytes, allocations);
    } else if (is_blank(*line.at)) {
        take_indented(self, line);
    } else if (text_ends(text_trim(line), "stacks with outstanding allocations:")) {
        end_allocation(self);
        self->tallies.count = 0; /* each report is a snapshot, so only the last one counts */
    } else if ((tool = tool_of_banner(line))) {
        if (tool != &mallocstacks)
            end_allocation(self);
        if (!self->has_heading && (tool != &mallocstacks || !self->frame_has_offset))
            self->builder.frames.count = 0; /* an indented banner above this one is no stack */
        self->tool = tool;
    } else {
        return false;
    }
    return true;
}

bool bcc_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    Bcc self = {.builder = {profile, options->progress}, .tool = &unknown_tool};
    lines_init(&self.lines, input);
    for (Text line; lines_next(&self.lines, &line);) {
        text_drop_prefix(&line, "^C");
        if (!is_chatter(line))
            lines_count(&self.lines, take_line(&self, line));
    }
    end_allocation(&self);
    if (self.builder.frames.count)
        lines_skip(&self.lines, self.lines.number); /* a stack that was cut before its value */
    for (uint32_t i = 0; i < self.tallies.count; i++) {
        Tally tally = self.tallies.at[i];
        profile_tally(profile, tally);
        tally.event =
            builder_event(&self.builder, text_of("memleak allocations"), "inuse_objects", "count");
        tally.weight = tally.samples;
        profile_tally(profile, tally);
    }
    vec_clear(&self.tallies);
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "a bcc tool's stacks", error);
    lines_clear(&self.lines);
    return read;
}
