#include "decoder/push/otlp_stacks.h"

/* The eBPF profiler gives both addresses and mappings in the ELF file's terms, and other profilers
 * both in the process's. Either way, they make a file offset. */
static uint32_t mapping_of(OtlpStacks *self, Cursor location) {
    OtlpDictionary *dictionary = self->dictionary;
    uint64_t index = wire_number(location, OTLP_LOCATION_MAPPING);
    uint32_t known = index_map_find(&self->mapping_index, index, 0);
    if (known != NO_INDEX)
        return known;
    Cursor entry = otlp_entry(dictionary, OTLP_MAPPINGS, index);
    FileMapping mapping = {
        otlp_string(dictionary, entry, OTLP_MAPPING_FILE),
        otlp_find_attribute(dictionary, entry, OTLP_MAPPING_ATTRIBUTES,
                            "process.executable.build_id.gnu"),
        wire_number(entry, OTLP_MAPPING_START),
        wire_number(entry, OTLP_MAPPING_LIMIT),
        wire_number(entry, OTLP_MAPPING_OFFSET),
        .is_kernel = text_is(otlp_find_attribute(dictionary, location, OTLP_LOCATION_ATTRIBUTES,
                                                 "profile.frame.type"),
                             "kernel")};
    return index_map_intern(&self->mapping_index, index, 0,
                            mappings_add(&self->mappings, &mapping));
}

static PrintedFrame printed_line(OtlpDictionary *dictionary, Cursor line) {
    Cursor function = otlp_entry(dictionary, OTLP_FUNCTIONS, wire_number(line, OTLP_LINE_FUNCTION));
    Text name = otlp_string(dictionary, function, OTLP_FUNCTION_NAME);
    uint64_t number = wire_number(line, OTLP_LINE_NUMBER);
    return (PrintedFrame){
        text_size(name) ? name : otlp_string(dictionary, function, OTLP_FUNCTION_SYSTEM_NAME),
        .file = otlp_string(dictionary, function, OTLP_FUNCTION_FILE),
        .line = number <= UINT32_MAX ? (uint32_t)number : 0};
}

/* A location lists its innermost function first. Of too many, the outermost stays. */
static void read_frames(OtlpStacks *self, Cursor location, uint32_t mapping) {
    self->frames.count = 0;
    for (Cursor line; otlp_next(&location, OTLP_LOCATION_LINES, &line);) {
        PrintedFrame printed = printed_line(self->dictionary, line);
        if (!text_size(printed.name))
            continue;
        Frame frame = builder_frame_in(self->mappings.builder, &printed,
                                       mappings_named_module(&self->mappings, mapping));
        self->frames.count -= self->frames.count == MAX_NAMED_INLINES;
        vec_push(&self->frames, frame);
    }
    Frame *frames = self->frames.at;
    for (uint32_t i = 0, count = self->frames.count; i < count / 2; i++) {
        Frame inner = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = inner;
    }
}

/* A named frame's address is left out: for an interpreter it is no address, and for JIT code it
 * differs in every process. */
static uint32_t read_location(OtlpStacks *self, Cursor location, bool is_caller) {
    uint32_t mapping = mapping_of(self, location);
    read_frames(self, location, mapping);
    if (!self->frames.count) {
        uint64_t address = wire_number(location, OTLP_LOCATION_ADDRESS);
        return mappings_location(&self->mappings, mapping, address, is_caller);
    }
    Location key = {.module = mappings_named_module(&self->mappings, mapping)};
    return profile_resolved_location(self->mappings.builder->profile, key, self->frames.at,
                                     self->frames.count);
}

static uint32_t location_at(OtlpStacks *self, uint64_t index, bool is_caller) {
    uint32_t known = index_map_find(&self->locations, index, is_caller);
    if (known != NO_INDEX)
        return known;
    Cursor location = otlp_entry(self->dictionary, OTLP_LOCATIONS, index);
    return index_map_intern(&self->locations, index, is_caller,
                            read_location(self, location, is_caller));
}

static uint32_t read_stack(OtlpStacks *self, Cursor entry) {
    Builder *builder = self->mappings.builder;
    OtlpNumbers indices = {entry, OTLP_STACK_LOCATIONS};
    self->path.count = 0;
    for (uint64_t index = 0; otlp_next_number(&indices, &index);) {
        if (self->path.count == MAX_STACK_DEPTH) {
            self->path.at[MAX_STACK_DEPTH - 1] = profile_truncated_location(builder->profile);
            break;
        }
        uint32_t location = location_at(self, index, self->path.count > 0);
        vec_push(&self->path, location);
    }
    uint32_t stack = EMPTY_STACK;
    while (self->path.count)
        stack = profile_stack(builder->profile, stack, self->path.at[--self->path.count]);
    return stack == EMPTY_STACK ? builder_finish_stack(builder) : stack;
}

uint32_t otlp_stack(OtlpStacks *self, uint64_t index) {
    uint32_t known = index_map_find(&self->stacks, index, 0);
    if (known != NO_INDEX)
        return known;
    return index_map_intern(&self->stacks, index, 0,
                            read_stack(self, otlp_entry(self->dictionary, OTLP_STACKS, index)));
}

void otlp_stacks_finish(OtlpStacks *self) {
    mappings_symbolise(&self->mappings);
    mappings_clear(&self->mappings);
    index_map_clear(&self->stacks);
    index_map_clear(&self->locations);
    index_map_clear(&self->mapping_index);
    vec_clear(&self->path);
    vec_clear(&self->frames);
}
