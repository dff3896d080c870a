/* The text of `perf script`, and of tools that imitate it. */
#include "decoder/base/hash.h"
#include "decoder/base/pages.h"
#include "decoder/formats/common/builder.h"
#include "decoder/formats/text/cut.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/perf_script_line.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"
#include "decoder/model/secrets.h"

typedef enum {
    BETWEEN_SAMPLES,
    AFTER_OTHER_LINE, /* which is a sample's heading if frames follow */
    IN_STACK,
    AFTER_FLAT_SAMPLE, /* its one frame was on the heading's line */
} State;

/* Whether an event's samples so far have had frames. */
typedef enum {
    NO_SAMPLES,
    NO_FRAMES,
    FRAMES,
} EventFrames;

/* A cache entry for a parsed frame. A recording has few distinct addresses, so most frames
 * repeat. */
typedef struct {
    Hash128 text;
    InternedFrame frame;
} CachedFrame;

enum {
    FRAME_CACHE_SIZE = 1 << TABLE_BITS(14, 3)
};

typedef struct {
    Lines lines;
    Builder builder;
    const GivenEvent *given;
    SampleWriter *writer;
    CachedFrame *cache;
    State state;
    GString *other_line;
    uint64_t unread_number; /* that line's number; 0 if it is a comment or noise */

    uint32_t event, thread;
    Sample sample;
    bool has_heading; /* the sample's heading has a time or an event */
    bool has_fields;  /* the heading has fields after its event */
    bool after_blank; /* a blank line has followed the heading or the latest frame */
    bool indents;     /* some frame has been indented */

    Roots roots;
    FrameStyle style;
    uint8_t seen[MAX_EVENTS];
} ScriptReader;

static void end_sample(ScriptReader *self) {
    if (self->state == AFTER_OTHER_LINE) {
        if (self->unread_number)
            lines_count_earlier(&self->lines, self->unread_number);
    } else if (self->state != BETWEEN_SAMPLES) {
        if (self->event != NO_INDEX && self->seen[self->event] != FRAMES)
            self->seen[self->event] = self->builder.frames.count ? FRAMES : NO_FRAMES;
        if (self->state == IN_STACK)
            roots_add(&self->roots, &self->builder);
        OpenStack stack = builder_finish_open(&self->builder);
        if (self->event != NO_INDEX)
            sample_writer_add(self->writer, self->event, self->thread, stack, &self->sample);
        builder_advance(&self->builder, 1);
    }
    self->state = BETWEEN_SAMPLES;
}

static Text event_of(const Heading *heading) {
    return text_size(heading->event) ? heading->event : text_of("samples");
}

static bool has_fields(const Heading *heading) {
    return text_size(heading->event) && text_size(heading->rest);
}

static bool is_latest_event(const ScriptReader *self, Text name) {
    const Profile *profile = self->builder.profile;
    if (self->event >= profile->events.count)
        return false;
    Name latest = profile->events.at[self->event].recorded_name;
    return names_size(&profile->names, latest) == text_size(name) &&
           memcmp(profile_text(profile, latest), name.at, text_size(name)) == 0;
}

static void begin_sample(ScriptReader *self, const Heading *heading) {
    Text event = event_of(heading);
    /* Without periods even a clock's samples are only a count. */
    if (!text_size(heading->event) && *self->given->name)
        self->event = builder_given_event(&self->builder, self->given, "samples");
    else if (!is_latest_event(self, event))
        self->event =
            builder_event(&self->builder, event, NULL, heading->has_period ? NULL : "count");
    self->thread = builder_thread(&self->builder, heading->comm, heading->pid, heading->tid);
    self->sample = (Sample){{[COLUMN_TIME] = heading->time,
                             [COLUMN_WEIGHT] = heading->has_period ? heading->period : 1,
                             [COLUMN_CPU] = heading->cpu_plus_one}};
    self->state = IN_STACK;
    self->after_blank = false;
    self->has_fields = has_fields(heading);
    self->has_heading = heading->time || text_size(heading->event);
    lines_count(&self->lines, self->event != NO_INDEX);
}

/* Parses a frame through the cache. NULL if `parse` finds none. The parsers can share the cache,
 * because they agree on any text that both are given. */
static const InternedFrame *read_frame(ScriptReader *self, Text text,
                                       bool (*parse)(Text, PrintedFrame *)) {
    Hash128 hash = hash_bytes_128(text.at, text_size(text));
    CachedFrame *cache = &self->cache[hash.low % FRAME_CACHE_SIZE];
    if (cache->text.low == hash.low && cache->text.high == hash.high)
        return &cache->frame;
    PrintedFrame printed;
    if (!parse(text, &printed))
        return NULL;
    style_add(&self->style, &printed);
    self->indents |= is_blank(*text.at);
    *cache = (CachedFrame){hash, builder_intern_frame(&self->builder, &printed)};
    if (!printed.inlined)
        cache->frame.location = profile_named_location(self->builder.profile, cache->frame.frame);
    return &cache->frame;
}

static void take_heading(ScriptReader *self, const Heading *heading) {
    end_sample(self);
    if (text_starts(heading->rest, "PERF_RECORD_") || text_starts(heading->event, "PERF_RECORD_"))
        return; /* from --show-mmap-events and the like */
    begin_sample(self, heading);
    const InternedFrame *frame =
        text_size(heading->rest) ? read_frame(self, heading->rest, perf_script_frame_in) : NULL;
    if (frame) {
        builder_push_interned(&self->builder, frame);
        self->state = AFTER_FLAT_SAMPLE;
    }
}

static void take_frame(ScriptReader *self, const InternedFrame *frame) {
    if (self->state == AFTER_FLAT_SAMPLE)
        /* The heading held some other address; the stack starts here. */
        self->builder.frames.count = 0;
    if (self->state == BETWEEN_SAMPLES || self->state == AFTER_OTHER_LINE) {
        Heading heading;
        Text line = text_of(self->state == BETWEEN_SAMPLES ? "" : self->other_line->str);
        if (!heading_by_event(line, &heading)) {
            heading_by_position(line, &heading);
            /* This heading differs from the others, so it is damaged. */
            if (self->has_heading && self->unread_number)
                lines_skip(&self->lines, self->unread_number);
        }
        begin_sample(self, &heading);
    }
    self->state = IN_STACK;
    self->after_blank = false;
    builder_push_interned(&self->builder, frame);
    lines_count(&self->lines, true);
}

static bool is_source(const ScriptReader *self, Text line, PrintedFrame *source) {
    bool in_place = text_starts(line, "  ") ||
                    (!self->indents && !self->after_blank && self->state == IN_STACK);
    return self->builder.frames.count && in_place && perf_script_source(line, source);
}

static bool take_source(ScriptReader *self, Text line) {
    PrintedFrame source;
    if (!is_source(self, line, &source))
        return false;
    InternedFrame *last = &self->builder.frames.at[self->builder.frames.count - 1];
    last->inlined |= source.inlined;
    last->frame.file = builder_name(&self->builder, source.file);
    last->frame.line = source.line;
    last->location = NO_INDEX;
    return true;
}

/* If samples have headings, only those separate them, so a stray blank line does not. */
static void take_blank(ScriptReader *self) {
    self->after_blank = true;
    if (!self->has_heading)
        end_sample(self);
}

static void hold_other_line(ScriptReader *self, Text line, bool is_noise) {
    if (self->state == IN_STACK && self->has_heading && !self->after_blank) {
        if (!is_noise) /* as from standard error, in the middle of a stack */
            lines_count(&self->lines, false);
        return;
    }
    end_sample(self);
    g_string_append_len(g_string_truncate(self->other_line, 0), line.at, (gssize)text_size(line));
    self->unread_number = is_noise ? 0 : self->lines.number;
    self->state = AFTER_OTHER_LINE;
}

typedef enum {
    LINE_OTHER,
    LINE_HEADING,
    LINE_MAYBE_FRAME,
} LineKind;

/* For a line that does not start with a tab. A sample without a stack is indented too, and its
 * thread may be called "dd" or "#x". */
static LineKind kind_of_line(const ScriptReader *self, Text line, Heading *heading) {
    bool in_stack = self->state == IN_STACK, is_indented = is_blank(*line.at);
    if (heading_by_time(line, heading))
        return LINE_HEADING;
    bool is_bare = !is_indented && !self->indents && perf_script_is_bare_frame(line);
    if (is_bare && in_stack) /* "4e5 RegExp: a (/tmp/perf-7.map)" has no event */
        return LINE_MAYBE_FRAME;
    if (*line.at != '#' && heading_by_event(line, heading))
        return LINE_HEADING;
    if (in_stack && (is_indented || !self->indents))
        return LINE_MAYBE_FRAME;
    if (!is_indented && !self->indents && perf_script_is_surely_heading(line) &&
        heading_by_address(line, heading))
        return LINE_HEADING;
    return is_bare ? LINE_MAYBE_FRAME : LINE_OTHER;
}

static inline LineKind kind_of(const ScriptReader *self, Text line, Heading *heading) {
    if (*line.at != '\t')
        return kind_of_line(self, line, heading);
    bool in_sample = self->state == IN_STACK || self->state == AFTER_FLAT_SAMPLE;
    return in_sample || perf_script_has_frame_shape(line) ? LINE_MAYBE_FRAME : LINE_OTHER;
}

/* Reads the machine and the command from a comment line of `perf script --header`. */
static void perf_script_take_comment(Builder *builder, Text line) {
    static const struct {
        const char *prefix, *label;
    } facts[] = {{"# hostname : ", "host"}, {"# os release : ", "kernel"}, {"# arch : ", "arch"}};
    Profile *profile = builder->profile;
    if (text_drop_prefix(&line, "# cmdline : ")) {
        line = text_trim(line);
        g_autofree char *given = text_clean(line.at, text_size(line));
        g_autofree char *masked = mask_secrets(given);
        profile->command = profile_name(profile, masked);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (text_drop_prefix(&line, facts[i].prefix) &&
            profile->labels.count < G_N_ELEMENTS(facts)) {
            g_autofree char *value = g_strndup(line.at, text_size(line));
            profile_add_label(profile, facts[i].label, g_strstrip(value));
        }
    }
}

static void take_line(ScriptReader *self, Text line) {
    if (!text_size(line)) {
        take_blank(self);
        return;
    }
    Heading heading;
    LineKind kind = kind_of(self, line, &heading);
    const InternedFrame *frame =
        kind == LINE_MAYBE_FRAME ? read_frame(self, line, perf_script_frame_line) : NULL;
    if (frame) {
        take_frame(self, frame);
        return;
    }
    if (text_starts(line, "# "))
        perf_script_take_comment(&self->builder, line);
    if (kind == LINE_HEADING || (text_starts(line, " ") && heading_by_address(line, &heading)))
        take_heading(self, &heading);
    else if (!text_size(text_trim(line)))
        take_blank(self);
    else if (text_starts(line, "PERF_RECORD_"))
        end_sample(self);
    else if (text_starts(line, "#") || is_noise_line(line))
        hold_other_line(self, line, true);
    else if (text_starts(line, "\t"))
        lines_count(&self->lines, false);
    else if (!take_source(self, line))
        hold_other_line(self, line, false);
}

static EventFrames seen_of(const ScriptReader *self, uint32_t event) {
    return event == NO_INDEX ? NO_SAMPLES : self->seen[event];
}

static bool in_open_stack(const ScriptReader *self) {
    return self->state == IN_STACK && !self->after_blank;
}

static bool heading_is_cut(ScriptReader *self, const Heading *heading) {
    PrintedFrame frame;
    if (text_starts(heading->rest, "PERF_RECORD_") || text_starts(heading->event, "PERF_RECORD_"))
        return false;
    bool is_first = self->state == BETWEEN_SAMPLES && !self->lines.parsed;
    uint32_t event = builder_find_event(&self->builder, event_of(heading));
    if (event == NO_INDEX && !is_first && !text_size(heading->event))
        return true;
    if (perf_script_frame_in(heading->rest, &frame))
        return style_shows_cut(&self->style, &self->builder, &frame);
    if (event == NO_INDEX)
        return !is_first && !has_fields(heading);
    return seen_of(self, event) == FRAMES || (event == self->event && self->builder.frames.count);
}

/* Whether the last line, which has no newline, looks truncated. */
static bool line_is_cut(ScriptReader *self, Text line) {
    if (is_noise_line(line) || text_starts(line, "#") || text_starts(line, "PERF_RECORD_"))
        return text_size(line) && !text_size(text_trim(line)) && in_open_stack(self);
    Heading heading;
    PrintedFrame frame;
    LineKind kind = kind_of(self, line, &heading);
    if (kind == LINE_MAYBE_FRAME && perf_script_frame_line(line, &frame))
        return seen_of(self, self->event) == NO_FRAMES ||
               style_shows_cut(&self->style, &self->builder, &frame);
    if (kind == LINE_HEADING || (text_starts(line, " ") && heading_by_address(line, &heading)))
        return heading_is_cut(self, &heading);
    return !is_source(self, line, &frame);
}

/* perf ends each stack with a blank line, but editors and shells remove the last one. */
static bool last_stack_is_cut(const ScriptReader *self) {
    if (!in_open_stack(self))
        return false;
    if (self->builder.frames.count)
        return self->lines.is_cut || roots_show_cut(&self->roots, &self->builder);
    EventFrames seen = seen_of(self, self->event);
    return seen == FRAMES || (seen == NO_SAMPLES &&
                              (self->lines.is_cut || (self->roots.stacks && !self->has_fields)));
}

bool perf_script_read(Window *input, const DecodeOptions *options, Profile *profile,
                      GError **error) {
    g_autoptr(SampleWriter) writer = sample_writer_new(profile, options->chunks);
    g_autoptr(GString) other_line = g_string_new(NULL);
    g_autofree CachedFrame *cache = table_new(CachedFrame, FRAME_CACHE_SIZE);
    ScriptReader self = {.builder = builder_make(profile, options->progress),
                         .given = &options->event,
                         .cache = cache,
                         .writer = writer,
                         .other_line = other_line};
    lines_init(&self.lines, input, options);
    for (Text line; lines_next(&self.lines, &line);) {
        if (G_UNLIKELY(self.lines.is_unterminated) &&
            (self.lines.is_cut = line_is_cut(&self, line)))
            break;
        take_line(&self, line);
    }
    if (last_stack_is_cut(&self))
        self.lines.is_cut = true;
    else
        end_sample(&self);
    roots_clear(&self.roots);
    sample_writer_finish(writer);
    builder_clear(&self.builder);
    events_finish(profile);
    bool read = lines_finish(&self.lines, profile, "perf script output", error);
    lines_clear(&self.lines);
    return read;
}

bool perf_script_recognise(Cursor head) {
    unsigned known = 0, others = 0;
    Text rest = head_text(head);
    bool has_header = false;
    for (Text line; text_take_line(&rest, &line);) {
        PrintedFrame frame;
        has_header |= text_starts(line, "# captured on");
        if (perf_script_is_surely_heading(line) || perf_script_has_frame_shape(line) ||
            perf_script_is_bare_frame(line) || (known && perf_script_frame_line(line, &frame)))
            known++;
        else if (known && !is_noise_line(line) && !text_starts(line, "#"))
            others++;
    }
    return known ? 2 * known > others : has_header;
}
