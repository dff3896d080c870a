#include "decoder/formats/heap/heaptrack_stacks.h"

/* heaptrack unwinds 64 frames, of which two to four are its own and are not written. */
enum {
    MOST_UNWOUND = 64,
    MOST_OWN_FRAMES = 4
};

typedef struct HeaptrackTrace {
    uint32_t location, caller, root, depth;
    uint32_t stacks[2]; /* whole, and under [truncated]; NO_INDEX until needed */
    bool is_true_root;  /* a stack that did not reach heaptrack's limit starts here */
} HeaptrackTrace;

void heaptrack_stacks_init(HeaptrackStacks *self, Profile *profile) {
    *self = (HeaptrackStacks){builder_make(profile, NULL), g_string_new(NULL)};
    vec_push(&self->string_ends, 0);
    vec_push(&self->traces, (HeaptrackTrace){.stacks = {EMPTY_STACK, NO_INDEX}});
    heaptrack_add_address(self, text_of("0 0"));
}

void heaptrack_stacks_clear(HeaptrackStacks *self) {
    builder_clear(&self->builder);
    g_string_free(self->text, TRUE);
    vec_clear(&self->string_ends);
    vec_clear(&self->locations);
    vec_clear(&self->traces);
    vec_clear(&self->path);
}

void heaptrack_add_string(HeaptrackStacks *self, Text string) {
    /* Any number of records may use a string, so its length bounds the work for each. */
    g_string_append_len(self->text, string.at, (gssize)MIN(text_size(string), 2 * TEXT_MAX_SIZE));
    vec_push(&self->string_ends, self->text->len);
}

static bool take_string(const HeaptrackStacks *self, Text *fields, Text *string) {
    uint64_t row = 0;
    if (!heaptrack_take_number(fields, &row) || row >= self->string_ends.count)
        return false;
    *string = (Text){self->text->str + self->string_ends.at[row ? row - 1 : 0],
                     self->text->str + self->string_ends.at[row]};
    return true;
}

static bool take_frame(const HeaptrackStacks *self, Text *fields, PrintedFrame *frame) {
    uint64_t line = 0;
    if (text_size(*fields) && !take_string(self, fields, &frame->name))
        return false;
    if (text_size(*fields) &&
        !(take_string(self, fields, &frame->file) && heaptrack_take_number(fields, &line)))
        return false;
    frame->line = line <= INT32_MAX ? (uint32_t)line : 0; /* an unknown line may be -1 */
    return true;
}

static Frame intern_frame(Builder *builder, const PrintedFrame *printed) {
    if (text_size(printed->name))
        return builder_frame(builder, printed);
    return (Frame){profile_stand_in(builder->profile, builder_module(builder, printed->module)),
                   builder_name(builder, printed->file), printed->line};
}

/* heaptrack's own tools also charge `new` to its caller, as they do malloc. */
static bool is_operator_new(Text name) {
    return text_starts(name, "operator new(") || text_starts(name, "operator new[](");
}

bool heaptrack_add_address(HeaptrackStacks *self, Text fields) {
    Builder *builder = &self->builder;
    uint64_t address = 0;
    Text module;
    if (!heaptrack_take_number(&fields, &address) || !take_string(self, &fields, &module))
        return false;
    Frame frames[MAX_NAMED_INLINES]; /* a ring, which keeps the outermost */
    size_t count = 0;
    do {
        PrintedFrame printed = {.module = module};
        if (!take_frame(self, &fields, &printed))
            return false;
        if (!is_operator_new(printed.name))
            frames[count++ % MAX_NAMED_INLINES] = intern_frame(builder, &printed);
    } while (text_size(fields));
    for (size_t i = 1; i <= MIN(count, MAX_NAMED_INLINES); i++)
        vec_push(&builder->inlines, frames[(count - i) % MAX_NAMED_INLINES]);
    vec_push(&self->locations, count ? builder_location(builder) : NO_INDEX);
    return true;
}

bool heaptrack_add_trace(HeaptrackStacks *self, Text fields) {
    uint64_t address = 0, caller = 0;
    if (!heaptrack_take_number(&fields, &address) || address >= self->locations.count ||
        !heaptrack_take_number(&fields, &caller) || caller >= self->traces.count)
        return false;
    const HeaptrackTrace *above = &self->traces.at[caller];
    HeaptrackTrace trace = {self->locations.at[address], (uint32_t)caller,
                            caller ? above->root : self->traces.count, above->depth + 1,
                            .stacks = {NO_INDEX, NO_INDEX}};
    if (trace.depth >= MAX_STACK_DEPTH)
        return false;
    vec_push(&self->traces, trace);
    return true;
}

static bool reaches_limit(HeaptrackStacks *self, const HeaptrackTrace *trace) {
    HeaptrackTrace *root = &self->traces.at[trace->root];
    root->is_true_root |= trace->depth < MOST_UNWOUND - MOST_OWN_FRAMES;
    return !root->is_true_root && trace->depth <= MOST_UNWOUND;
}

uint32_t heaptrack_stack(HeaptrackStacks *self, uint64_t trace, bool *is_truncated) {
    if (trace >= self->traces.count)
        return NO_INDEX;
    Profile *profile = self->builder.profile;
    HeaptrackTrace *traces = self->traces.at;
    bool cut = *is_truncated = reaches_limit(self, &traces[trace]);
    if (cut && traces[0].stacks[cut] == NO_INDEX)
        traces[0].stacks[cut] =
            profile_stack(profile, EMPTY_STACK, profile_truncated_location(profile));
    uint32_t row = (uint32_t)trace;
    for (; traces[row].stacks[cut] == NO_INDEX; row = traces[row].caller)
        vec_push(&self->path, row);
    uint32_t stack = traces[row].stacks[cut];
    while (self->path.count) {
        HeaptrackTrace *callee = &traces[self->path.at[--self->path.count]];
        if (callee->location != NO_INDEX)
            stack = profile_stack(profile, stack, callee->location);
        callee->stacks[cut] = stack;
    }
    return stack == EMPTY_STACK ? builder_finish_stack(&self->builder) : stack;
}
