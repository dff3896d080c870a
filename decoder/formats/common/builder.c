#include "decoder/formats/common/builder.h"

#include "decoder/base/hash.h"
#include "decoder/symbols/demangle/demangle.h"

typedef struct Level {
    uint32_t location, stack;
} Level;

typedef struct CachedName {
    Function function; /* as last used; its name is NO_NAME before the first use */
    uint32_t index;
} CachedName;

void builder_clear(Builder *builder) {
    vec_clear(&builder->latest);
    vec_clear(&builder->frames);
    vec_clear(&builder->names);
    vec_clear(&builder->inlines);
    index_map_clear(&builder->locations);
    index_map_clear(&builder->modules);
    index_map_clear(&builder->events);
}

Name builder_name(Builder *builder, Text text) {
    return text.at < text.end ? names_add(&builder->profile->names, text.at, text_size(text))
                              : NO_NAME;
}

ModuleKind module_kind_of_path(const char *path) {
    const char *name = path_base_name(path);
    if (g_str_has_prefix(name, "[kernel") || g_str_has_prefix(name, "vmlinux") ||
        g_str_has_prefix(name, "bpf_prog_") || g_str_equal(name, "kernel") ||
        g_str_has_suffix(name, ".ko") || strstr(name, ".ko."))
        return MODULE_KERNEL;
    return name_matches("perf-*.map", name) || g_str_has_prefix(name, "jitted-") ? MODULE_JIT
                                                                                 : MODULE_USER;
}

Name builder_module_path(Builder *builder, Text path) {
    bool is_unknown = text_is(path, UNKNOWN_FUNCTION) || text_is(path, "unknown");
    return is_unknown ? NO_NAME : builder_name(builder, path);
}

uint32_t builder_module(Builder *builder, Text path) {
    Profile *profile = builder->profile;
    Name name = builder_module_path(builder, path);
    if (!name)
        return NO_MODULE;
    uint32_t index = index_map_intern(&builder->modules, name, 0, profile->modules.count);
    if (index == profile->modules.count) {
        Module module = {.path = name,
                         .symbols = profile_name(profile, SYMBOLS_FROM_INPUT),
                         .kind = module_kind_of_path(profile_text(profile, name))};
        vec_push(&profile->modules, module);
    }
    return index;
}

/* `text` may be longer than `printed`, which has been cut to the limit for names. */
static Name demangled(Builder *builder, Text text, Name printed) {
    const char *tick = text_find(text, "`"); /* DTrace's "MODULE`NAME" */
    Text symbol = {tick ? tick + 1 : text.at, text.end};
    if (!text_starts(symbol, "_") && !text_find(symbol, "$"))
        return printed;
    g_autofree char *mangled = g_strndup(symbol.at, text_size(symbol));
    g_autoptr(GString) plain = g_string_new(NULL);
    if (!demangle_text(mangled, plain) || !plain->len)
        return printed;
    g_string_prepend_len(plain, text.at, symbol.at - text.at);
    return profile_name(builder->profile, plain->str);
}

static Function function_from_name(Builder *builder, Text text, Name printed, bool is_address) {
    Text digits = text;
    is_address |= text_drop_prefix(&digits, "0x") && text_is_number(digits, 16);
    Name name = demangled(builder, text, printed);
    return (Function){name, .module = NO_INDEX, .linkage_name = name != printed ? printed : NO_NAME,
                      .unnamed = is_address || text_is(text, UNKNOWN_FUNCTION)};
}

Frame builder_frame(Builder *builder, const PrintedFrame *printed) {
    uint32_t module =
        text_size(printed->module) ? builder_module(builder, printed->module) : NO_MODULE;
    return builder_frame_in(builder, printed, module);
}

Frame builder_frame_in(Builder *builder, const PrintedFrame *printed, uint32_t module) {
    Text text = text_size(printed->name) ? printed->name : text_of(UNKNOWN_FUNCTION);
    Name name = builder_name(builder, text);
    vec_extend(&builder->names, name + 1);
    CachedName *known = &builder->names.at[name];
    if (!known->function.name)
        known->function = function_from_name(builder, text, name, printed->is_address);
    if (known->function.module != module) {
        known->function.module = module;
        known->index = profile_function(builder->profile, known->function);
    }
    return (Frame){known->index, builder_name(builder, printed->file), printed->line};
}

uint32_t builder_location(Builder *builder) {
    Profile *profile = builder->profile;
    const Frame *frames = builder->inlines.at;
    uint32_t count = builder->inlines.count, fresh = profile->locations.count;
    builder->inlines.count = 0;
    if (count == 1)
        return profile_named_location(profile, frames[0]);
    Hash128 hash = hash_bytes_128(frames, count * sizeof *frames);
    uint32_t index = index_map_intern(&builder->locations, hash.low, (uint32_t)hash.high, fresh);
    if (index == fresh) {
        vec_push(&profile->locations,
                 (Location){.module = profile->functions.at[frames[0].function].module});
        profile_set_frames(profile, index, frames, count);
    }
    return index;
}

InternedFrame builder_intern_frame(Builder *builder, const PrintedFrame *printed) {
    return (InternedFrame){builder_frame(builder, printed), .address = printed->address,
                           .location = NO_INDEX, .inlined = printed->inlined};
}

void builder_push(Builder *builder, const PrintedFrame *printed) {
    if (builder->frames.count < MAX_STACK_DEPTH)
        vec_push(&builder->frames, builder_intern_frame(builder, printed));
}

/* An inlined frame is printed without a module, so it takes that of its containing function. */
static Frame in_module_of(Profile *profile, Frame frame, Frame outer) {
    Function function = profile->functions.at[frame.function];
    if (function.module == NO_MODULE) {
        function.module = profile->functions.at[outer.function].module;
        frame.function = profile_function(profile, function);
    }
    return frame;
}

static bool next_is_inlined(const Builder *builder, const InternedFrame *outer) {
    return builder->frames.count && builder->frames.at[builder->frames.count - 1].inlined &&
           builder->frames.at[builder->frames.count - 1].address == outer->address;
}

G_GNUC_NO_INLINE static uint32_t pop_inlines(Builder *builder, const InternedFrame *outer) {
    vec_push(&builder->inlines, outer->frame);
    while (next_is_inlined(builder, outer) && builder->inlines.count < MAX_NAMED_INLINES) {
        Frame frame = builder->frames.at[--builder->frames.count].frame;
        vec_push(&builder->inlines, in_module_of(builder->profile, frame, outer->frame));
    }
    return builder_location(builder);
}

/* Pops the outermost frame together with the frames inlined into it. */
static uint32_t pop_location(Builder *builder) {
    const InternedFrame *outer = &builder->frames.at[--builder->frames.count];
    if (next_is_inlined(builder, outer))
        return pop_inlines(builder, outer);
    return outer->location != NO_INDEX ? outer->location
                                       : profile_named_location(builder->profile, outer->frame);
}

static uint32_t intern_level(Builder *builder, uint32_t level, OpenStack open) {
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
        open.callers = intern_level(builder, level, open);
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

uint32_t builder_given_event(Builder *builder, const GivenEvent *given, const char *name) {
    if (!*given->name)
        return builder_event(builder, text_of(name), name, "count");
    return builder_event(builder, text_of(given_event_recorded_name(given->name)), given->name,
                         given->unit);
}

uint32_t builder_find_event(Builder *builder, Text recorded_name) {
    return index_map_find(&builder->events, builder_name(builder, recorded_name), 0);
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
    frame->has_offset |= is_offset;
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
