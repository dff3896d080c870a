/* The text of `perf script`, and of tools that imitate it. */
#include "decoder/base/hash.h"
#include "decoder/base/pages.h"
#include "decoder/profile/events.h"
#include "decoder/text/lines.h"
#include "decoder/text/perf_script_line.h"
#include "decoder/text/readers.h"

typedef enum {
    BETWEEN_SAMPLES,
    AFTER_OTHER_LINE, /* which is a heading if frames follow */
    IN_STACK,
    AFTER_FLAT_SAMPLE, /* its one frame was on the heading's line */
} State;

/* A recording has few addresses, so nearly every frame's text has been read before. */
typedef struct {
    Hash128 text;
    HeldFrame frame;
} KnownFrame;

enum {
    KNOWN_FRAMES = 1 << TABLE_BITS(14, 3)
};

typedef struct {
    Lines lines;
    Builder builder;
    SampleWriter *writer;
    KnownFrame *known;
    State state;
    GString *other_line;
    uint64_t unread_number; /* of that line; 0 if it is a comment or the like */

    uint32_t event, thread;
    Sample sample;
    bool has_heading; /* with a time or an event */
    bool after_blank; /* since its heading */
} Script;

static bool is_indented_frame(Text line, PrintedFrame *frame) {
    return text_size(line) && is_blank(*line.at) && perf_script_frame(line, frame);
}

/* A log has numbers before a word with a colon too, and so takes more to be believed. */
static bool is_surely_heading(Text line) {
    Heading heading;
    PrintedFrame frame;
    if (heading_by_time(line, &heading))
        return heading.has_period || text_size(heading.event) || heading.cpu_and_one ||
               perf_script_frame_in(heading.rest, &frame);
    if (text_find(line, ";") || text_starts(line, "#"))
        return false;
    if (heading_by_event(line, &heading))
        return heading.cpu_and_one ||
               (perf_script_frame_in(heading.rest, &frame) && text_size(frame.module));
    return heading_by_address(line, &heading) && perf_script_frame(heading.rest, &frame) &&
           text_size(frame.module);
}

bool perf_script_recognise(Cursor head) {
    unsigned known = 0, others = 0;
    Text rest = head_text(head);
    bool has_header = false;
    for (Text line; text_take_line(&rest, &line);) {
        PrintedFrame frame;
        has_header |= text_starts(line, "# captured on");
        if (is_surely_heading(line) || perf_script_has_frame_shape(line) ||
            (known && is_indented_frame(line, &frame)))
            known++;
        else if (known && !is_chatter(line) && !text_starts(line, "#"))
            others++;
    }
    return known ? 2 * known > others : has_header;
}

static void end_sample(Script *self) {
    if (self->state == AFTER_OTHER_LINE) {
        if (self->unread_number)
            lines_count_earlier(&self->lines, self->unread_number);
    } else if (self->state != BETWEEN_SAMPLES) {
        OpenStack stack = builder_finish_open(&self->builder);
        if (self->event != NO_INDEX)
            sample_writer_add(self->writer, self->event, self->thread, stack, &self->sample);
        builder_advance(&self->builder, 1);
    }
    self->state = BETWEEN_SAMPLES;
}

static void begin_sample(Script *self, const Heading *heading) {
    Text event = text_size(heading->event) ? heading->event : text_of("samples");
    /* Without periods even a clock's samples are only a count. */
    self->event = builder_event(&self->builder, event, NULL, heading->has_period ? NULL : "count");
    self->thread = builder_thread(&self->builder, heading->comm, heading->pid, heading->tid);
    self->sample = (Sample){{[COLUMN_TIME] = heading->time,
                             [COLUMN_WEIGHT] = heading->has_period ? heading->period : 1,
                             [COLUMN_CPU] = heading->cpu_and_one}};
    self->state = IN_STACK;
    self->after_blank = false;
    self->has_heading = heading->time || text_size(heading->event);
    lines_count(&self->lines, self->event != NO_INDEX);
}

/* NULL if `parse` finds no frame in the text. The two parsers never get the same text, as
 * only one of them gets indented text. */
static const HeldFrame *read_frame(Script *self, Text text, bool (*parse)(Text, PrintedFrame *)) {
    Hash128 hash = hash_bytes_128(text.at, text_size(text));
    KnownFrame *known = &self->known[hash.low % KNOWN_FRAMES];
    if (known->text.low == hash.low && known->text.high == hash.high)
        return &known->frame;
    PrintedFrame printed;
    if (!parse(text, &printed))
        return NULL;
    *known = (KnownFrame){hash, builder_hold(&self->builder, &printed)};
    if (!printed.inlined)
        known->frame.location = profile_named_location(self->builder.profile, known->frame.frame);
    return &known->frame;
}

static void take_heading(Script *self, const Heading *heading) {
    end_sample(self);
    if (text_starts(heading->rest, "PERF_RECORD_") || text_starts(heading->event, "PERF_RECORD_"))
        return; /* from --show-mmap-events and the like */
    begin_sample(self, heading);
    const HeldFrame *frame =
        text_size(heading->rest) ? read_frame(self, heading->rest, perf_script_frame_in) : NULL;
    if (frame) {
        builder_push_held(&self->builder, frame);
        self->state = AFTER_FLAT_SAMPLE;
    }
}

static void take_frame(Script *self, const HeldFrame *frame) {
    if (self->state == AFTER_FLAT_SAMPLE)
        self->builder.frames.count = 0; /* that was some other address: the stack is here */
    if (self->state == BETWEEN_SAMPLES || self->state == AFTER_OTHER_LINE) {
        Heading heading;
        Text line = text_of(self->state == BETWEEN_SAMPLES ? "" : self->other_line->str);
        if (!heading_by_event(line, &heading)) {
            heading_by_position(line, &heading);
            if (self->has_heading && self->unread_number) /* it is unlike the others, so damaged */
                lines_skip(&self->lines, self->unread_number);
        }
        begin_sample(self, &heading);
    }
    self->state = IN_STACK;
    builder_push_held(&self->builder, frame);
    lines_count(&self->lines, true);
}

/* -F +srcline prints "  FILE:LINE" or "  MODULE[ADDRESS]" under each frame. */
static bool take_source(Script *self, Text line) {
    if (!self->builder.frames.count || !text_drop_prefix(&line, "  "))
        return false;
    HeldFrame *last = &self->builder.frames.at[self->builder.frames.count - 1];
    PrintedFrame source = {0};
    line = text_trim(line);
    bool inlined = text_drop_suffix(&line, " (inlined)");
    if (!printed_set_source(&source, line) && !text_ends(line, "]") && !text_ends(line, "?"))
        return false;
    last->inlined |= inlined;
    last->frame.file = builder_name(&self->builder, source.file);
    last->frame.line = source.line;
    last->location = NO_INDEX;
    return true;
}

/* Where samples have headings, those divide them, and a stray blank line must not. */
static void take_blank(Script *self) {
    self->after_blank = true;
    if (!self->has_heading)
        end_sample(self);
}

static void hold_other_line(Script *self, Text line, bool is_harmless) {
    if (self->state == IN_STACK && self->has_heading && !self->after_blank) {
        if (!is_harmless) /* as from standard error, in the middle of a stack */
            lines_count(&self->lines, false);
        return;
    }
    end_sample(self);
    g_string_append_len(g_string_truncate(self->other_line, 0), line.at, (gssize)text_size(line));
    self->unread_number = is_harmless ? 0 : self->lines.number;
    self->state = AFTER_OTHER_LINE;
}

/* A sample without a stack is indented too, and its thread may be called "dd" or "#x". */
static void take_line(Script *self, Text line) {
    if (!text_size(line)) {
        take_blank(self);
        return;
    }
    Heading heading;
    bool has_tab = text_starts(line, "\t"), is_comment = text_starts(line, "#");
    bool in_sample = self->state == IN_STACK || self->state == AFTER_FLAT_SAMPLE;
    bool is_heading = !has_tab && (heading_by_time(line, &heading) ||
                                   (!is_comment && heading_by_event(line, &heading)));
    bool may_be_frame = has_tab ? in_sample || perf_script_has_frame_shape(line)
                                : self->state == IN_STACK && !is_heading;
    const HeldFrame *frame =
        may_be_frame && is_blank(*line.at) ? read_frame(self, line, is_indented_frame) : NULL;
    if (frame)
        take_frame(self, frame);
    else if (is_heading || (text_starts(line, " ") && heading_by_address(line, &heading)))
        take_heading(self, &heading);
    else if (!text_size(text_trim(line)))
        take_blank(self);
    else if (text_starts(line, "PERF_RECORD_"))
        end_sample(self);
    else if (is_comment || is_chatter(line))
        hold_other_line(self, line, true);
    else if (has_tab)
        lines_count(&self->lines, false);
    else if (!take_source(self, line))
        hold_other_line(self, line, false);
}

/* What `perf script --header` says of the machine. */
static void take_comment(Builder *builder, Text line) {
    static const struct {
        const char *prefix, *label;
    } facts[] = {{"# hostname : ", "host"}, {"# os release : ", "kernel"}, {"# arch : ", "arch"}};
    Profile *profile = builder->profile;
    if (text_drop_prefix(&line, "# cmdline : "))
        profile->command = builder_name(builder, text_trim(line));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (text_drop_prefix(&line, facts[i].prefix) &&
            profile->labels.count < G_N_ELEMENTS(facts)) {
            g_autofree char *value = g_strndup(line.at, text_size(line));
            profile_add_label(profile, facts[i].label, g_strstrip(value));
        }
    }
}

bool perf_script_read(Window *input, const DecodeOptions *options, Profile *profile,
                      GError **error) {
    g_autoptr(SampleWriter) writer = sample_writer_new(profile, options->chunks);
    g_autoptr(GString) other_line = g_string_new(NULL);
    g_autofree KnownFrame *known = table_new(KnownFrame, KNOWN_FRAMES);
    Script self = {.builder = {profile, options->progress},
                   .known = known,
                   .writer = writer,
                   .other_line = other_line};
    lines_init(&self.lines, input);
    for (Text line; lines_next(&self.lines, &line);) {
        if (text_starts(line, "# "))
            take_comment(&self.builder, line);
        take_line(&self, line);
    }
    end_sample(&self);
    sample_writer_finish(writer);
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "perf script output", error);
    lines_clear(&self.lines);
    return read;
}
