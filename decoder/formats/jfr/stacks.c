#include "decoder/formats/jfr/stacks.h"

#define JAVA_MODULE "[java]"
#define KERNEL_MODULE "[kernel]"

/* async-profiler gives frames that are not Java's these descriptors, and their library as a class.
 */
#define NATIVE_DESCRIPTOR "()L;"
#define KERNEL_DESCRIPTOR "(Lk;)L;"

/* A map cannot hold NO_INDEX, so this stands for what a partial chunk lacks. */
#define MISSING (NO_INDEX - 1)

JfrStacks jfr_stacks_make(JfrChunk *chunk, Builder *builder, int32_t pid,
                          uint64_t most_java_frames) {
    return (JfrStacks){chunk, builder, pid, most_java_frames, .name = g_string_new(NULL)};
}

void jfr_stacks_clear(JfrStacks *stacks) {
    index_map_clear(&stacks->stacks);
    index_map_clear(&stacks->methods);
    index_map_clear(&stacks->frame_types);
    index_map_clear(&stacks->threads);
    vec_clear(&stacks->method_frames);
    g_string_free(stacks->name, TRUE);
}

typedef uint32_t Resolver(JfrStacks *self, JfrValue reference);

static inline uint32_t cached(JfrStacks *self, IndexMap *cache, JfrValue reference,
                              Resolver *resolve) {
    uint32_t type = reference.field ? reference.field->type : NO_INDEX;
    uint32_t known = index_map_find(cache, reference.number, type);
    return known != NO_INDEX
               ? known
               : index_map_intern(cache, reference.number, type, resolve(self, reference));
}

/* Drops what differs from run to run. A hidden class's name goes on with an address or a hash, as
 * in "App$$Lambda$14+0x0000000800c03000/1283928880", and lambdas are numbered as they are first
 * used. No part of a declared name starts with a digit. */
static Text without_instance(Text name) {
    for (const char *at = name.at; at + 1 < name.end; at++)
        if ((*at == '/' || *at == '.' || *at == '+') && g_ascii_isdigit(at[1]))
            name.end = at;
    const char *dollar = text_find_last(name, "$");
    if (dollar && text_ends((Text){name.at, dollar}, "$$Lambda") &&
        text_is_number((Text){dollar + 1, name.end}, 10))
        name.end = dollar;
    return name;
}

static Frame unknown_frame(JfrStacks *self) {
    return (Frame){self->chunk->is_partial ? MISSING
                                           : profile_stand_in(self->builder->profile, NO_MODULE)};
}

/* JFR has lines but no source files, so the class stands for its file. */
static Frame java_frame(JfrStacks *self, const JfrRecord *method) {
    Profile *profile = self->builder->profile;
    GString *name = g_string_truncate(self->name, 0);
    Text class_name = without_instance(jfr_text(self->chunk, method->of[JFR_TYPE]));
    for (const char *at = class_name.at; at < class_name.end; at++)
        g_string_append_c(name, *at == '/' ? '.' : *at);
    Text method_name = jfr_text(self->chunk, method->of[JFR_NAME]);
    if (!text_size(method_name) || (!name->len && self->chunk->is_partial))
        return unknown_frame(self);
    Name file = names_add(&profile->names, name->str, name->len);
    if (name->len)
        g_string_append_c(name, '.');
    g_string_append_len(name, method_name.at, (gssize)text_size(method_name));
    uint32_t module = builder_module(self->builder, text_of(JAVA_MODULE));
    profile->modules.at[module].kind = MODULE_JIT;
    Function function = {names_add(&profile->names, name->str, name->len), module};
    return (Frame){profile_function(profile, function), file};
}

/* An address without a symbol is called "unknown", or by its library's path. */
static uint32_t native_function(JfrStacks *self, const JfrRecord *method, bool is_kernel) {
    Builder *builder = self->builder;
    uint32_t module = builder_module(
        builder, is_kernel ? text_of(KERNEL_MODULE) : jfr_text(self->chunk, method->of[JFR_TYPE]));
    Text name = jfr_text(self->chunk, method->of[JFR_NAME]);
    bool is_path = text_starts(name, "/");
    if (is_path && module == NO_MODULE)
        module = builder_module(builder, (Text){text_find_last(name, "/") + 1, name.end});
    if (is_path || !text_size(name) || text_is(name, "unknown"))
        return profile_stand_in(builder->profile, module);
    return profile_function(builder->profile, (Function){builder_name(builder, name), module});
}

static Frame method_frame(JfrStacks *self, JfrValue reference) {
    JfrRecord method;
    if (!jfr_constant_read(self->chunk, reference, &method))
        return unknown_frame(self);
    Text descriptor = jfr_text(self->chunk, method.of[JFR_DESCRIPTOR]);
    bool is_kernel = text_is(descriptor, KERNEL_DESCRIPTOR);
    return is_kernel || text_is(descriptor, NATIVE_DESCRIPTOR)
               ? (Frame){native_function(self, &method, is_kernel)}
               : java_frame(self, &method);
}

static uint32_t resolve_method(JfrStacks *self, JfrValue reference) {
    Frame frame = method_frame(self, reference);
    return vec_push(&self->method_frames, frame);
}

static uint32_t resolve_is_inlined(JfrStacks *self, JfrValue frame_type) {
    return text_is(jfr_text(self->chunk, frame_type), "Inlined");
}

static void push_truncated_root(Builder *builder) {
    uint32_t location = profile_truncated_location(builder->profile);
    builder->frames.at[builder->frames.count - 1].inlined = false;
    builder_push_interned(builder, &(InternedFrame){.location = location});
}

/* Frames come leaf first. */
static uint32_t resolve_stack(JfrStacks *self, JfrValue reference) {
    Builder *builder = self->builder;
    JfrRecord trace, frame = {0};
    if (!jfr_constant_read(self->chunk, reference, &trace))
        return reference.number && self->chunk->is_partial ? MISSING : EMPTY_STACK;
    uint64_t java_frames = 0;
    for (JfrArray frames = jfr_array(self->chunk, trace.of[JFR_FRAMES]);
         jfr_array_next(self->chunk, &frames, &frame);) {
        uint32_t index = cached(self, &self->methods, frame.of[JFR_METHOD], resolve_method);
        Frame method = self->method_frames.at[index];
        if (method.function == MISSING) {
            builder->frames.count = 0;
            return MISSING;
        }
        int32_t line = (int32_t)frame.of[JFR_LINE].number;
        InternedFrame interned = {
            {method.function, method.file, (uint32_t)MAX(line, 0)},
            .location = NO_INDEX,
            .inlined = cached(self, &self->frame_types, frame.of[JFR_TYPE], resolve_is_inlined)};
        builder_push_interned(builder, &interned);
        java_frames += method.file != NO_NAME;
    }
    if (!builder->frames.count)
        return EMPTY_STACK;
    if (trace.of[JFR_IS_TRUNCATED].number ||
        (self->most_java_frames && java_frames >= self->most_java_frames))
        push_truncated_root(builder);
    return builder_finish_stack(builder);
}

uint32_t jfr_stack(JfrStacks *stacks, JfrValue stack_trace) {
    uint32_t stack = cached(stacks, &stacks->stacks, stack_trace, resolve_stack);
    return stack == MISSING ? NO_INDEX : stack;
}

/* A virtual thread has no id in the system, so those of one name share a row. */
static uint32_t resolve_thread(JfrStacks *self, JfrValue reference) {
    JfrRecord thread;
    if (!jfr_constant_read(self->chunk, reference, &thread))
        return builder_thread(self->builder, text_of(""), self->pid, -1);
    bool is_virtual = thread.of[JFR_IS_VIRTUAL].number;
    Text name = jfr_text(self->chunk, thread.of[JFR_NAME]);
    if (!text_size(name))
        name = is_virtual ? text_of("[virtual]") : jfr_text(self->chunk, thread.of[JFR_OS_NAME]);
    uint64_t tid = thread.of[JFR_ID].number;
    return builder_thread(self->builder, name, self->pid,
                          tid && tid <= INT32_MAX && !is_virtual ? (int32_t)tid : -1);
}

uint32_t jfr_thread(JfrStacks *stacks, JfrValue thread) {
    return cached(stacks, &stacks->threads, thread, resolve_thread);
}
