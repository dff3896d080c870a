/* The stacks that bcc's tools print, leaf first. Most put the value last, and the allocation tools
 * and futexctn put it first:
 *
 *         vfs_read                   8192 bytes allocated at:
 *         --                             malloc+0x0
 *         main                           main+0x43
 *         -                web (812)
 *             7
 */
#include "decoder/formats/common/builder.h"
#include "decoder/formats/text/bcc_tools.h"
#include "decoder/formats/text/cut.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"

/* A frame as bcc's Python tools and its libbpf-tools print it:
 *
 *     [ADDRESS] NAME[+0xOFFSET] [[MODULE]]
 *     [#N] ADDRESS [NAME+0xOFFSET] [(MODULE+0xOFFSET)]
 *     N [<ADDRESS>] [NAME+0xOFFSET] [[MODULE] | FILE:LINE]
 */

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

/* `text` has no blanks around it. */
static PrintedFrame bcc_frame(Text text) {
    bool is_numbered = take_number(&text), has_address = is_numbered || take_address(&text);
    PrintedFrame frame = {.name = text};
    /* Some releases print bytes literals under Python 3. */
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

typedef Vec(Tally) Report;

typedef struct {
    Lines lines;
    Builder builder;
    const GivenEvent *given;
    const BccTool *tool;
    Report report, previous_report; /* memleak's */
    ValueOrder order;
    FrameStyle style;

    /* The stack being read. */
    Thread task;
    bool has_task;
    size_t frame_indent;
    bool frame_has_offset; /* or is [unknown], as all of mallocstacks' are */
    bool has_heading;
    uint64_t weight, samples; /* from the heading */
    unsigned delimiters;      /* futexctn puts one on each side of its frames */
    bool wants_name;          /* memleak lists all the names of an address on the following lines */

    /* When its output is redirected, mallocstacks prints each stack's leaf before its heading. */
    bool leaf_comes_first;
    uint32_t leaf_function;

    bool stack_is_whole, report_is_whole; /* complete, even though the input is truncated */
} BccReader;

/* "COMM (ID)", "COMM [ID]", "COMM ID" or just "COMM". */
static void set_task(BccReader *self, Text text) {
    Text comm = text, word = text_take_last_word(&comm);
    if (text_ends(word, ")") || text_ends(word, "]"))
        word = (Text){word.at + 1, MAX(word.at + 1, word.end - 1)};
    uint64_t id = 0;
    bool has_id = text_to_number(word, 10, &id) && id <= INT32_MAX;
    bool is_thread = self->tool == &bcc_offcputime || self->tool == &bcc_wakeups;
    self->task =
        (Thread){has_id && !is_thread ? (int32_t)id : -1, has_id && is_thread ? (int32_t)id : -1,
                 builder_name(&self->builder, has_id ? comm : text_trim(text))};
    self->has_task = true;
}

static void end_stack(BccReader *self, uint64_t weight, uint64_t samples) {
    Builder *builder = &self->builder;
    Profile *profile = builder->profile;
    if (!self->has_task)
        self->task = (Thread){-1, -1, NO_NAME};
    if (!self->has_task && self->tool->prints_task && builder->frames.count)
        self->task.comm =
            profile->functions.at[builder->frames.at[--builder->frames.count].frame.function].name;
    const BccTool *tool = self->tool;
    Tally tally = {
        .event = tool == &bcc_unknown_tool
                     ? builder_given_event(builder, self->given, tool->event)
                     : builder_event(builder, text_of(tool->name), tool->event, tool->unit),
        .thread = profile_thread(profile, self->task),
        .samples = samples,
        .weight = weight,
    };
    tally.stack = builder_finish_stack(builder);
    if (self->tool == &bcc_memleak)
        vec_push(&self->report, tally);
    else
        profile_tally(profile, tally);
    builder_advance(&self->builder, tally.samples);
    self->has_task = self->has_heading = false;
}

static void end_headed_stack(BccReader *self) {
    if (self->has_heading)
        end_stack(self, self->weight, self->samples);
}

static void take_heading(BccReader *self, const BccHeading *heading) {
    const BccTool *tool = heading->tool;
    Builder *builder = &self->builder;
    InternedFrame leaf =
        builder->frames.count ? builder->frames.at[builder->frames.count - 1] : (InternedFrame){0};
    if (tool == &bcc_mallocstacks && !self->has_heading && builder->frames.count) {
        self->leaf_comes_first = true;
        self->leaf_function = leaf.frame.function;
    }
    bool carried = self->leaf_comes_first && builder->frames.count &&
                   leaf.frame.function == self->leaf_function;
    builder->frames.count -= carried;
    end_headed_stack(self);
    builder->frames.count = 0;
    if (carried)
        vec_push(&builder->frames, leaf);
    self->tool = tool;
    self->has_heading = true;
    self->weight = heading->weight;
    self->samples = heading->samples;
    self->delimiters = 0;
    uint64_t tid = 0;
    if (tool == &bcc_futexctn && text_to_number(heading->tid, 10, &tid) && tid <= INT32_MAX) {
        self->task = (Thread){-1, (int32_t)tid, builder_name(builder, heading->comm)};
        self->has_task = true;
    }
}

/* offwaketime and wakeuptime put one task above the stack and the other below. As in their folded
 * output, the upper one is the leaf and the lower one the task. */
static void take_task(BccReader *self, Text text) {
    Text label = text_take_word(&text);
    bool is_upper = !self->builder.frames.count;
    self->tool = &bcc_wakeups;
    set_task(self, text);
    if (!is_upper)
        return;
    g_autofree char *name = g_strdup_printf("%.*s %s", (int)text_size(label), label.at,
                                            profile_text(self->builder.profile, self->task.comm));
    builder_push(&self->builder, &(PrintedFrame){.name = text_of(name)});
}

static bool is_delimiter(Text text) {
    Text first = text_take_word(&text);
    return (text_is(first, "--") || text_is(first, "-")) &&
           (!text_size(text) || text_is(text, "--") || text_is(text, "-"));
}

static void take_frame(BccReader *self, Text line) {
    Text text = text_trim(line);
    PrintedFrame frame = bcc_frame(text);
    if (self->tool == &bcc_memleak) {
        bool is_other_name = !self->wants_name && text_find(text, "@0x");
        self->wants_name = text_starts(frame.name, "(") && text_ends(frame.name, " entries)");
        if (is_other_name || self->wants_name)
            return;
    }
    builder_push(&self->builder, &frame);
    style_add(&self->style, &frame);
    self->frame_indent = (size_t)(text.at - line.at);
    self->frame_has_offset = frame.has_offset || text_is(text, UNKNOWN_FUNCTION);
}

/* Handles futexctn's lines. Its frames may be "NAME:LINE", and a histogram of waits follows
 * them. */
static void take_futex_line(BccReader *self, Text text) {
    if (text_is(text, "-")) {
        self->delimiters++;
    } else if (self->delimiters == 1) {
        PrintedFrame frame = bcc_frame(text), source = {0};
        if (printed_set_source(&source, frame.name) && source.line)
            frame.name = source.file;
        builder_push(&self->builder, &frame);
    }
}

static void take_indented(BccReader *self, Text line) {
    Text text = text_trim(line);
    uint64_t value = 0;
    if (self->tool == &bcc_futexctn) {
        take_futex_line(self, text);
    } else if (text_to_number(text, 10, &value)) {
        order_add(&self->order, value);
        if (!self->has_heading) /* otherwise it repeats the heading's value */
            end_stack(self, value,
                      g_str_equal(self->tool->unit, "count")
                          ? given_event_samples(self->given, value)
                          : 1);
    } else if (text_starts(text, "waker: ") || text_starts(text, "target: ")) {
        take_task(self, text);
    } else if (is_delimiter(text)) {
        if (self->tool == &bcc_wakeups &&
            text_size(text) > 2) /* between two tasks, not within one */
            builder_push(&self->builder, &(PrintedFrame){.name = text_of("--")});
    } else if (text_drop_prefix(&text, "-  ") ||
               (text_ends(text, "]") && indent_of(line) == 4 &&
                (self->tool == &bcc_stackcount ||
                 (self->builder.frames.count && self->frame_indent == 2)) &&
                text_find(text, " ["))) {
        set_task(self, text);
    } else if (!text_starts(text, "addr = ")) {
        take_frame(self, line);
    }
}

static bool starts_report(Text line) {
    return text_ends(text_trim(line), "stacks with outstanding allocations:");
}

/* Each memleak report is a snapshot, so only one of them is used. */
static void swap_reports(BccReader *self) {
    Report latest = self->report;
    self->report = self->previous_report;
    self->previous_report = latest;
}

static bool take_line(BccReader *self, Text line) {
    BccHeading heading;
    const BccTool *tool = NULL;
    if (bcc_parse_heading(line, &heading)) {
        take_heading(self, &heading);
    } else if (is_blank(*line.at)) {
        take_indented(self, line);
    } else if (starts_report(line)) {
        end_headed_stack(self);
        swap_reports(self);
        self->report.count = 0;
    } else if ((tool = bcc_tool_of_banner(line))) {
        if (tool != &bcc_mallocstacks)
            end_headed_stack(self);
        if (!self->has_heading && (tool != &bcc_mallocstacks || !self->frame_has_offset))
            /* The indented lines above this banner were not a stack. */
            self->builder.frames.count = 0;
        self->tool = tool;
    } else {
        return text_is(text_trim(line), "done"); /* as libbpf-tools' memleak ends */
    }
    return true;
}

/* Whether the last line, which has no newline, looks truncated. */
static bool line_is_cut(const BccReader *self, Text line) {
    Text text = text_trim(line);
    BccHeading heading;
    uint64_t value = 0;
    if (is_noise_line(line))
        return self->has_heading && text_starts(line, "\t");
    if (bcc_parse_heading(line, &heading))
        return heading.tool == &bcc_memleak;
    if (!is_blank(*line.at))
        return !starts_report(line) && !bcc_tool_of_banner(line) && !text_is(text, "done");
    if (self->tool == &bcc_futexctn)
        return self->delimiters == 1 && !text_is(text, "-");
    if (text_to_number(text, 10, &value))
        return self->has_heading ? self->tool == &bcc_memleak
                                 : order_shows_cut(&self->order, value);
    PrintedFrame frame = bcc_frame(text);
    if (!self->has_heading)
        return true;
    if (text_is(frame.name, UNKNOWN_FUNCTION))
        return text_find(text, "[<") && !text_find(text, ">] ");
    return (!frame.has_offset && (text_find(text, "[<") || g_ascii_isdigit(*text.at))) ||
           style_shows_cut(&self->style, &self->builder, &frame);
}

/* A truncated line may be a frame of the stack above it, or the start of the next record. */
static void take_cut_line(BccReader *self, Text line) {
    self->lines.is_cut = true;
    if (!is_noise_line(line) && (!is_blank(*line.at) || indent_of(line) < self->frame_indent))
        self->stack_is_whole = true;
    self->report_is_whole = text_starts(line, "[");
}

static void end_input(BccReader *self) {
    Builder *builder = &self->builder;
    uint32_t count = builder->frames.count;
    if (self->leaf_comes_first && count > 1 &&
        builder->frames.at[count - 1].frame.function == self->leaf_function) {
        builder->frames.count--; /* it belongs to the next stack */
        self->lines.is_cut = self->stack_is_whole = true;
    }
    if (self->tool == &bcc_futexctn) {
        self->stack_is_whole = self->delimiters > 1;
        self->lines.is_cut |=
            self->delimiters == 1 || (!self->delimiters && builder->profile->functions.count > 1);
    }
    if (!self->has_heading)
        self->lines.is_cut |= builder->frames.count || self->has_task;
    else if (!self->lines.is_cut || self->stack_is_whole)
        end_headed_stack(self);
    if (self->lines.is_cut && !self->report_is_whole && self->previous_report.count)
        swap_reports(self);
}

static void add_report(BccReader *self) {
    for (uint32_t i = 0; i < self->report.count; i++) {
        Tally tally = self->report.at[i];
        profile_tally(self->builder.profile, tally);
        tally.event =
            builder_event(&self->builder, text_of("memleak allocations"), "inuse_objects", "count");
        tally.weight = tally.samples;
        profile_tally(self->builder.profile, tally);
    }
}

bool bcc_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    BccReader self = {.builder = builder_make(profile, options->progress),
                      .given = &options->event,
                      .tool = &bcc_unknown_tool};
    lines_init(&self.lines, input, options);
    for (Text line; lines_next(&self.lines, &line);) {
        text_drop_prefix(&line, "^C");
        if (G_UNLIKELY(self.lines.is_unterminated) && line_is_cut(&self, line)) {
            take_cut_line(&self, line);
            break;
        }
        if (!is_noise_line(line))
            lines_count(&self.lines, take_line(&self, line));
    }
    end_input(&self);
    add_report(&self);
    vec_clear(&self.report);
    vec_clear(&self.previous_report);
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "a bcc tool's stacks", error);
    lines_clear(&self.lines);
    return read;
}
