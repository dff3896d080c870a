/* Folded stacks, a line each: "root;caller;leaf COUNT". */
#include "decoder/base/error.h"
#include "decoder/profile/events.h"
#include "decoder/text/builder.h"
#include "decoder/text/lines.h"
#include "decoder/text/readers.h"

static bool parse_line(Text line, Text *stack, uint64_t *count) {
    *stack = line;
    Text digits = text_take_last_word(stack);
    const char *point = text_find(digits, ".");
    uint64_t fraction = 0;
    if (point && text_to_number((Text){point + 1, digits.end}, 10, &fraction) && !fraction)
        digits.end = point; /* as awk and spreadsheets print a whole number */
    /* py-spy writes a sample without frames as a space and its count. */
    return (text_size(*stack) || digits.at == line.at + 1) && text_to_number(digits, 10, count);
}

/* A thread's name may start with "#" too, but has frames after it. */
static bool is_comment(Text line) {
    return text_starts(line, "# ") || (text_starts(line, "#") && !text_find(line, ";"));
}

/* "Profiling process 812" reads as a stack of one frame, and so do "Thread 1 100" and "Total: 5".
 */
static bool is_sentence(Text text) {
    if (text_ends(text, ":") || text_ends(text, ",") || text_ends(text, "="))
        return !text_find(text, ";");
    for (const char *at = text.at; at < text.end; at++)
        if (!g_ascii_isalnum(*at) && !strchr(" ,.:;-'", *at))
            return false;
    return text_find(text, " ") && !text_find(text, "::") &&
           (!text_find(text, ";") || text_find(text, "; "));
}

bool folded_recognise(Cursor head) {
    unsigned stacks = 0, deep_stacks = 0, sentences = 0, others = 0, others_after = 0;
    Text rest = head_text(head), stack;
    for (Text line; text_take_line(&rest, &line);) {
        uint64_t count = 0;
        if (is_chatter(line) || is_comment(line))
            continue;
        if (text_size(line) >= LONG_LINE_SIZE)
            return deep_stacks || text_find(line, ";"); /* its count may be out of sight */
        bool parsed = parse_line(line, &stack, &count);
        stacks += parsed;
        sentences += parsed && (!text_size(stack) || is_sentence(stack));
        deep_stacks += parsed && text_find(stack, ";") && !text_find(stack, "; ");
        others += !parsed;
        others_after += !parsed && stacks;
    }
    return deep_stacks ? 4 * stacks >= others_after : stacks > 2 * sentences && !others;
}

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
} Doubtful;

typedef struct {
    Builder builder;
    Tally tally;
    Vec(Doubtful) doubtful; /* sentences above the first plain stack */
} Folded;

static void add_stack(Folded *self, Text stack, uint64_t count) {
    push_frames(&self->builder, stack);
    self->tally.stack = builder_finish_stack(&self->builder);
    self->tally.samples = self->tally.weight = count;
    if (count)
        profile_tally(self->builder.profile, self->tally);
    builder_advance(&self->builder, count);
}

/* A sentence is a stack if some other stack has it as a frame, or if there is nothing else. */
static void settle_doubtful(Folded *self, Lines *lines) {
    Profile *profile = self->builder.profile;
    bool nothing_else = !profile->tallies.count;
    g_autofree bool *is_frame = g_new0(bool, profile->names.entries.count);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_frame[profile->functions.at[i].name] = true;
    for (uint32_t i = 0; i < self->doubtful.count; i++) {
        const Doubtful *line = &self->doubtful.at[i];
        if (nothing_else || is_frame[line->name]) {
            add_stack(self, text_of(profile_text(profile, line->name)), line->count);
            lines->understood++;
        } else {
            lines_skip(lines, line->line);
        }
    }
    vec_clear(&self->doubtful);
}

bool folded_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    enum {
        MAX_DOUBTFUL = 8
    };
    g_auto(Lines) lines;
    lines_init(&lines, input);
    Folded self = {.builder = {profile, options->progress}};
    self.tally.event = builder_event(&self.builder, text_of("samples"), NULL, "count");
    self.tally.thread = builder_thread(&self.builder, text_of(""), -1, -1);
    uint64_t paired = 0; /* lines that end in two counts */
    for (Text line, stack; lines_next(&lines, &line);) {
        uint64_t count = 0;
        if (is_chatter(line) || is_comment(line))
            continue;
        text_drop_prefix(&line, "^C");
        bool parsed = parse_line(line, &stack, &count);
        if (parsed && !lines.understood && self.doubtful.count < MAX_DOUBTFUL &&
            is_sentence(stack)) {
            Doubtful doubtful = {builder_name(&self.builder, stack), count, lines.number};
            vec_push(&self.doubtful, doubtful);
            continue;
        }
        lines_count(&lines, parsed);
        if (parsed) {
            add_stack(&self, stack, count);
            paired += parse_line(stack, &stack, &count) && text_size(stack);
        }
    }
    settle_doubtful(&self, &lines);
    builder_clear(&self.builder);
    events_finish(profile);
    if (paired > 1 && paired == lines.understood)
        return fail(error, ERROR_MALFORMED,
                    "each folded stack has two counts, as in a difference of two profiles; upload "
                    "those two instead");
    return lines_finish(&lines, profile, "folded stacks", error);
}
