/* Folded stacks, a line each: "root;caller;leaf COUNT". */
#include "decoder/base/error.h"
#include "decoder/formats/text/cut.h"
#include "decoder/formats/text/folded_line.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"

static void push_frames(Builder *builder, Text stack) {
    while (text_size(stack)) {
        const char *separator = text_find_last(stack, ";");
        Text name = {separator ? separator + 1 : stack.at, stack.end};
        stack.end = separator ? separator : stack.at;
        if (text_size(name))
            builder_push(builder, &(PrintedFrame){.name = name});
    }
}

typedef struct {
    Name name;
    uint64_t count, line;
} AmbiguousLine;

typedef struct {
    Lines lines;
    Builder builder;
    const GivenEvent *given;
    Tally tally;
    ValueOrder order;
    Vec(AmbiguousLine) ambiguous; /* lines before the first plain stack that may be prose */
    uint64_t paired;              /* lines that end in two counts */
} FoldedReader;

static void add_stack(FoldedReader *self, Text stack, uint64_t count) {
    push_frames(&self->builder, stack);
    self->tally.stack = builder_finish_stack(&self->builder);
    self->tally.samples = given_event_samples(self->given, count);
    self->tally.weight = count;
    if (count)
        profile_tally(self->builder.profile, self->tally);
    builder_advance(&self->builder, self->tally.samples);
}

static bool has_callers(const Profile *profile) {
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        if (profile->stacks.at[i].caller != EMPTY_STACK)
            return true;
    return false;
}

/* An ambiguous line is a stack if another stack has it as a frame, or if no stack has callers. */
static void resolve_ambiguous_lines(FoldedReader *self) {
    Profile *profile = self->builder.profile;
    bool all_are_stacks = !has_callers(profile);
    g_autofree bool *is_frame = g_new0(bool, profile->names.entries.count);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_frame[profile->functions.at[i].name] = true;
    for (uint32_t i = 0; i < self->ambiguous.count; i++) {
        const AmbiguousLine *line = &self->ambiguous.at[i];
        if (all_are_stacks || is_frame[line->name]) {
            add_stack(self, text_of(profile_text(profile, line->name)), line->count);
            self->lines.parsed++;
        } else {
            lines_skip(&self->lines, line->line);
        }
    }
    vec_clear(&self->ambiguous);
}

/* Whether the unterminated last line is truncated. "main;Thread 1" ends in a count, unless "Thread
 * 12" is a known frame and "Thread" is not. */
static bool is_cut(const FoldedReader *self, Text line) {
    const Profile *profile = self->builder.profile;
    Text stack;
    uint64_t count = 0;
    if (!folded_parse_line(line, &stack, &count))
        return !folded_has_fraction(line);
    const char *separator = text_find_last(line, ";");
    Text leaf = {separator ? separator + 1 : line.at, line.end};
    return order_shows_cut(&self->order, count) ||
           (match_name(profile, leaf) != NAME_IS_NEW &&
            match_name(profile, (Text){leaf.at, MAX(leaf.at, stack.end)}) != NAME_IS_KNOWN);
}

static bool is_ambiguous(const FoldedReader *self, Text stack) {
    enum {
        MAX_AMBIGUOUS = 8
    };
    return !self->lines.parsed && self->ambiguous.count < MAX_AMBIGUOUS &&
           (folded_is_sentence(stack) || (folded_is_dated(stack) && !text_find(stack, ";")));
}

/* Rounding such counts, or leaving their lines out, would change every share. */
static bool refuse_fraction(const FoldedReader *self, Text line, GError **error) {
    Text count = text_take_last_word(&line);
    return fail(error, ERROR_MALFORMED,
                "the count of a folded stack must be a whole number in plain digits, and line "
                "%" G_GUINT64_FORMAT " has %.*s; scale fractional counts to a smaller unit, as "
                "from seconds to microseconds",
                self->lines.number, (int)MIN(text_size(count), 32), count.at);
}

static bool read_lines(FoldedReader *self, GError **error) {
    for (Text line, stack; lines_next(&self->lines, &line);) {
        uint64_t count = 0;
        if (is_noise_line(line) || folded_is_comment(line))
            continue;
        text_drop_prefix(&line, "^C");
        if (self->lines.is_unterminated && (self->lines.is_cut = is_cut(self, line)))
            break;
        if (!folded_parse_line(line, &stack, &count)) {
            if (folded_has_fraction(line))
                return refuse_fraction(self, line, error);
            lines_count(&self->lines, false);
        } else if (is_ambiguous(self, stack)) {
            AmbiguousLine ambiguous = {builder_name(&self->builder, stack), count,
                                       self->lines.number};
            vec_push(&self->ambiguous, ambiguous);
        } else {
            lines_count(&self->lines, true);
            order_add(&self->order, count);
            add_stack(self, stack, count);
            if (self->paired + 1 == self->lines.parsed)
                self->paired += folded_parse_line(stack, &stack, &count) && text_size(stack);
        }
    }
    return true;
}

static bool check_one_count(const FoldedReader *self, GError **error) {
    if (self->paired < 2 || self->paired != self->lines.parsed ||
        !has_callers(self->builder.profile))
        return true;
    return fail(error, ERROR_MALFORMED,
                "each folded stack has two counts, as in a difference of two profiles; upload "
                "those two instead");
}

bool folded_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    FoldedReader self = {.builder = builder_make(profile, options->progress),
                         .given = &options->event};
    lines_init(&self.lines, input, options);
    self.tally.event = builder_given_event(&self.builder, self.given, "samples");
    self.tally.thread = builder_thread(&self.builder, text_of(""), -1, -1);
    bool read = read_lines(&self, error);
    resolve_ambiguous_lines(&self);
    builder_clear(&self.builder);
    events_finish(profile);
    read = read && check_one_count(&self, error) &&
           lines_finish(&self.lines, profile, "folded stacks", error);
    lines_clear(&self.lines);
    return read;
}
