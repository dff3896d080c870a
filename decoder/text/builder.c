#include "decoder/text/builder.h"

typedef struct Level {
    uint32_t location, stack;
} Level;

void builder_clear(Builder *builder) {
    vec_clear(&builder->latest);
    vec_clear(&builder->frames);
    index_map_clear(&builder->modules);
    index_map_clear(&builder->events);
}

Name builder_name(Builder *builder, Text text) {
    return text.at < text.end ? names_add(&builder->profile->names, text.at, text_size(text))
                              : NO_NAME;
}

static ModuleKind kind_of(const char *path) {
    const char *name = path_base_name(path);
    if (g_str_has_prefix(name, "[kernel") || g_str_has_prefix(name, "vmlinux") ||
        g_str_has_prefix(name, "bpf_prog_") || g_str_equal(name, "kernel") ||
        g_str_has_suffix(name, ".ko") || strstr(name, ".ko."))
        return MODULE_KERNEL;
    return name_matches("perf-*.map", name) || g_str_has_prefix(name, "jitted-") ? MODULE_JIT
                                                                                 : MODULE_USER;
}

uint32_t builder_module(Builder *builder, Text path) {
    Profile *profile = builder->profile;
    Name name = builder_name(builder, path);
    if (!name || text_is(path, UNKNOWN_FUNCTION) || text_is(path, "unknown"))
        return NO_MODULE;
    uint32_t index = index_map_intern(&builder->modules, name, 0, profile->modules.count);
    if (index == profile->modules.count) {
        Module module = {.path = name,
                         .symbols = profile_name(profile, "recording"),
                         .kind = kind_of(profile_text(profile, name))};
        vec_push(&profile->modules, module);
    }
    return index;
}

Frame builder_frame(Builder *builder, const PrintedFrame *printed) {
    Text name = printed->name.at < printed->name.end ? printed->name : text_of(UNKNOWN_FUNCTION);
    Text digits = name;
    bool is_address = text_drop_prefix(&digits, "0x") && text_is_number(digits, 16);
    Function function = {.name = builder_name(builder, name),
                         .unnamed = is_address || text_is(name, UNKNOWN_FUNCTION)};
    function.module = builder_module(builder, printed->module);
    uint32_t index = profile_function(builder->profile, function);
    return (Frame){index, builder_name(builder, printed->file), printed->line};
}

HeldFrame builder_hold(Builder *builder, const PrintedFrame *printed) {
    return (HeldFrame){builder_frame(builder, printed), .address = printed->address,
                       .location = NO_INDEX, .inlined = printed->inlined};
}

void builder_push(Builder *builder, const PrintedFrame *printed) {
    if (builder->frames.count < MAX_STACK_DEPTH)
        vec_push(&builder->frames, builder_hold(builder, printed));
}

/* An inlined frame is printed without a module, and has that of the function around it. */
static Frame in_module_of(Profile *profile, Frame frame, uint32_t location) {
    Function function = profile->functions.at[frame.function];
    if (function.module == NO_MODULE) {
        function.module = profile->locations.at[location].module;
        frame.function = profile_function(profile, function);
    }
    return frame;
}

/* Takes the rootmost frame, with those that were inlined into it. */
static uint32_t pop_location(Builder *builder) {
    Profile *profile = builder->profile;
    const HeldFrame *frames = builder->frames.at;
    uint32_t left = builder->frames.count;
    const HeldFrame *outer = &frames[--left];
    uint32_t location = outer->location != NO_INDEX ? outer->location
                                                    : profile_named_location(profile, outer->frame);
    while (left && frames[left - 1].inlined && frames[left - 1].address == outer->address &&
           profile->locations.at[location].frame_count < MAX_NAMED_INLINES)
        location = profile_inlined_location(profile, location,
                                            in_module_of(profile, frames[--left].frame, location));
    builder->frames.count = left;
    return location;
}

static uint32_t descend(Builder *builder, uint32_t level, OpenStack open) {
    if (level >= builder->latest.count || builder->latest.at[level].location != open.leaf) {
        builder->latest.count = level;
        vec_push(&builder->latest, (Level){open.leaf, profile_close_stack(builder->profile, open)});
    }
    return builder->latest.at[level].stack;
}

OpenStack builder_finish_open(Builder *builder) {
    if (!builder->frames.count)
        builder_push(builder, &(PrintedFrame){0});
    bool is_cut = builder->frames.count == MAX_STACK_DEPTH;
    builder->frames.count -= is_cut;
    OpenStack open = {EMPTY_STACK, is_cut ? profile_truncated_location(builder->profile)
                                          : pop_location(builder)};
    for (uint32_t level = 0; builder->frames.count; level++) {
        open.callers = descend(builder, level, open);
        open.leaf = pop_location(builder);
    }
    return open;
}

uint32_t builder_finish_stack(Builder *builder) {
    return profile_close_stack(builder->profile, builder_finish_open(builder));
}

uint32_t builder_thread(Builder *builder, Text comm, int32_t pid, int32_t tid) {
    return profile_thread(builder->profile, (Thread){pid, tid, builder_name(builder, comm)});
}

uint32_t builder_event(Builder *builder, Text recorded_name, const char *name, const char *unit) {
    Profile *profile = builder->profile;
    Name recorded = builder_name(builder, recorded_name);
    uint32_t index = index_map_find(&builder->events, recorded, 0);
    if (index != NO_INDEX || profile->events.count == MAX_EVENTS)
        return index;
    Event event = {.name = profile_name(profile, name),
                   .recorded_name = recorded,
                   .unit = profile_name(profile, unit)};
    return index_map_intern(&builder->events, recorded, 0, vec_push(&profile->events, event));
}

/* Both a name and a path may hold brackets, as in "f(int) (/opt/a (deleted))". */
bool printed_take_module(PrintedFrame *frame) {
    Text text = frame->name;
    if (!text_ends(text, ")"))
        return false;
    const char *open = text.end - 1;
    for (int depth = 1; depth && open > text.at;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    if (*open != '(' || (open > text.at && open[-1] != ' '))
        return false;
    frame->module = (Text){open + 1, text.end - 1};
    frame->name = text_trim((Text){text.at, open});
    frame->inlined = text_is(frame->module, "inlined");
    if (frame->inlined)
        frame->module.end = frame->module.at;
    return true;
}

bool printed_take_offset(PrintedFrame *frame, bool decimal) {
    const char *plus = text_find_last(frame->name, "+");
    Text digits = {plus ? plus + 1 : frame->name.end, frame->name.end};
    bool is_offset = text_drop_prefix(&digits, "0x") ? text_is_number(digits, 16)
                                                     : decimal && text_is_number(digits, 10);
    if (is_offset)
        frame->name.end = plus;
    return is_offset;
}

bool printed_set_source(PrintedFrame *frame, Text source) {
    const char *colon = text_find_last(source, ":");
    uint64_t line = 0;
    if (!colon || !text_to_number((Text){colon + 1, source.end}, 10, &line))
        return false;
    if (line && line <= UINT32_MAX) {
        frame->file = (Text){source.at, colon};
        frame->line = (uint32_t)line;
    }
    return true;
}
