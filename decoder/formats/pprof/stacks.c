#include "decoder/formats/pprof/stacks.h"

#include "decoder/formats/common/mappings.h"
#include "decoder/formats/pprof/drop_frames.h"

/* Which of a location's functions drop_frames matches. */
typedef enum {
    MATCHES_NONE,
    MATCHES_INLINED, /* that one is left out of the location, with those inside it */
    MATCHES_OUTERMOST,
} Match;

typedef struct {
    uint32_t location;
    Match match;
    bool is_address; /* the input does not name it */
} Resolved;

/* A function in a mapping. */
typedef struct {
    Frame frame;
    bool is_dropped;
} KnownFunction;

/* An address may be named differently as a caller, so a location is resolved for each role. */
typedef enum {
    AS_LEAF,
    AS_CALLER,
    ROLE_COUNT,
} Role;

typedef struct {
    bool is_used[ROLE_COUNT];
    uint32_t resolved[ROLE_COUNT];
} PathRoles;

typedef struct {
    References *references;
    const PprofTables *tables;
    Builder *builder;
    Mappings mappings;
    DropFrames patterns;
    Vec(Resolved) resolved;
    Vec(KnownFunction) functions;
    IndexMap resolved_index, function_index, mapping_index;
    IndexMap verdicts; /* whether drop_frames matches a function that a symbol file named */
    Vec(Cursor) lines;
    Vec(Frame) frames;
} Resolver;

static uint32_t mapping_of(Resolver *self, Cursor location) {
    uint32_t row =
        index_map_find(&self->tables->mappings.by_id, wire_number(location, LOCATION_MAPPING), 0);
    uint32_t known = index_map_find(&self->mapping_index, row, 0);
    if (known != NO_INDEX)
        return known;
    Cursor message = messages_at(&self->tables->mappings, row);
    FileMapping mapping = {string_in(self->references, message, MAPPING_FILE),
                           string_in(self->references, message, MAPPING_BUILD_ID),
                           wire_number(message, MAPPING_START), wire_number(message, MAPPING_LIMIT),
                           wire_number(message, MAPPING_OFFSET)};
    return index_map_intern(&self->mapping_index, row, 0, mappings_add(&self->mappings, &mapping));
}

static void add_definition(Resolver *self, uint32_t index, Text system_name, uint64_t start_line) {
    Profile *profile = self->builder->profile;
    Function function = profile->functions.at[index];
    Name linkage_name = builder_name(self->builder, system_name);
    function.linkage_name = linkage_name == function.name ? NO_NAME : linkage_name;
    function.start_line = start_line <= UINT32_MAX ? (uint32_t)start_line : 0;
    profile_function(profile, function);
}

/* The result's function is NO_INDEX if it has no name, as Go writes for C code. */
static KnownFunction read_function(Resolver *self, Cursor function, uint32_t mapping) {
    Profile *profile = self->builder->profile;
    Text name = string_in(self->references, function, FUNCTION_NAME),
         system_name = string_in(self->references, function, FUNCTION_SYSTEM_NAME);
    PrintedFrame printed = {text_size(name) ? name : system_name,
                            .file = string_in(self->references, function, FUNCTION_FILE)};
    if (!text_size(printed.name))
        return (KnownFunction){.frame.function = NO_INDEX};
    Frame frame =
        builder_frame_in(self->builder, &printed, mappings_named_module(&self->mappings, mapping));
    add_definition(self, frame.function, system_name, wire_number(function, FUNCTION_START_LINE));
    bool is_derived = is_same_string(printed.name, system_name);
    Name matched =
        is_derived ? profile->functions.at[frame.function].name : builder_name(self->builder, name);
    return (KnownFunction){
        frame, drop_frames_match(&self->patterns, profile_text(profile, matched), is_derived)};
}

static KnownFunction function_of(Resolver *self, Cursor line, uint32_t mapping) {
    uint64_t id = wire_number(line, LINE_FUNCTION);
    uint32_t index = index_map_intern(&self->function_index, id, mapping, self->functions.count);
    if (index == self->functions.count) {
        KnownFunction function = read_function(
            self, message_with_id(self->references, &self->tables->functions, id), mapping);
        vec_push(&self->functions, function);
    }
    KnownFunction function = self->functions.at[index];
    function.frame.line = id ? (uint32_t)wire_number(line, LINE_NUMBER) : 0;
    return function;
}

static bool has_name(Resolver *self, uint32_t mapping) {
    for (uint32_t i = 0; i < self->lines.count; i++)
        if (function_of(self, self->lines.at[i], mapping).frame.function != NO_INDEX)
            return true;
    return false;
}

/* A location lists its innermost function first. */
static Resolved resolve_named(Resolver *self, uint32_t mapping, uint64_t address) {
    Profile *profile = self->builder->profile;
    Location key = {mappings_file_offset(&self->mappings, mapping, address),
                    mappings_named_module(&self->mappings, mapping)};
    Match match = MATCHES_NONE;
    self->frames.count = 0;
    for (uint32_t i = self->lines.count; i-- > 0 && match != MATCHES_INLINED;) {
        KnownFunction function = function_of(self, self->lines.at[i], mapping);
        bool is_outermost = i == self->lines.count - 1;
        if (function.frame.function == NO_INDEX)
            function.frame.function = profile_stand_in(profile, key.module);
        if (function.is_dropped && match == MATCHES_NONE)
            match = is_outermost ? MATCHES_OUTERMOST : MATCHES_INLINED;
        if (is_outermost || (match != MATCHES_INLINED && i < MAX_NAMED_INLINES - 1))
            vec_push(&self->frames, function.frame);
    }
    return (Resolved){profile_resolved_location(profile, key, self->frames.at, self->frames.count),
                      match};
}

static Resolved resolve(Resolver *self, uint64_t id, Role role) {
    if (id == CUT_LOCATION)
        return (Resolved){profile_truncated_location(self->builder->profile)};
    Cursor location = message_with_id(self->references, &self->tables->locations, id);
    uint32_t mapping = mapping_of(self, location);
    uint64_t address = wire_number(location, LOCATION_ADDRESS);
    self->lines.count = 0;
    for (Field field; wire_next(&location, &field);)
        if (field.number == LOCATION_LINE)
            vec_push(&self->lines, field.bytes);
    if (has_name(self, mapping))
        return resolve_named(self, mapping, address);
    return (Resolved){mappings_location(&self->mappings, mapping, address, role == AS_CALLER),
                      .is_address = true};
}

static uint32_t intern_resolved(Resolver *self, uint64_t id, Role role) {
    uint32_t index = index_map_intern(&self->resolved_index, id, role, self->resolved.count);
    if (index == self->resolved.count) {
        Resolved resolved = resolve(self, id, role);
        vec_push(&self->resolved, resolved);
    }
    return index;
}

static PathRoles *resolve_paths(Resolver *self) {
    const PprofTables *tables = self->tables;
    PathRoles *roles = g_new0(PathRoles, tables->paths.count);
    for (uint32_t i = 0; i < tables->rows.count; i++)
        roles[tables->rows.at[i].path].is_used[AS_LEAF] = true;
    for (uint32_t i = 1; i < tables->paths.count; i++)
        roles[tables->paths.at[i].parent].is_used[AS_CALLER] = true;
    for (uint32_t i = 1; i < tables->paths.count; i++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            if (roles[i].is_used[role])
                roles[i].resolved[role] = intern_resolved(self, tables->paths.at[i].location, role);
    return roles;
}

static bool is_dropped_symbol(Resolver *self, uint32_t index) {
    const Profile *profile = self->builder->profile;
    const Function *function = &profile->functions.at[index];
    uint32_t verdict = index_map_find(&self->verdicts, index, 0);
    if (verdict != NO_INDEX || function->unnamed)
        return verdict == true;
    return index_map_intern(
        &self->verdicts, index, 0,
        drop_frames_match(&self->patterns, profile_text(profile, function->name), true));
}

/* As in pprof, drop_frames also applies to the names that symbol files give. */
static void match_symbolised(Resolver *self, Resolved *resolved) {
    Profile *profile = self->builder->profile;
    Location location = profile->locations.at[resolved->location];
    self->frames.count = 0;
    for (uint32_t i = 0; i < location.frame_count && resolved->match == MATCHES_NONE; i++) {
        Frame frame = profile->frames.at[location.first_frame + i];
        if (is_dropped_symbol(self, frame.function))
            resolved->match = i ? MATCHES_INLINED : MATCHES_OUTERMOST;
        else
            vec_push(&self->frames, frame);
    }
    if (resolved->match == MATCHES_INLINED)
        resolved->location =
            profile_resolved_location(profile, location, self->frames.at, self->frames.count);
}

/* A match drops its callees, but only below some location that does not match. */
static uint32_t *stacks_of_paths(Resolver *self, const PathRoles *roles) {
    enum {
        ALL_MATCH,
        OPEN,
        CLOSED
    };
    const PprofTables *tables = self->tables;
    g_autofree uint32_t *callers = g_new0(uint32_t, tables->paths.count);
    g_autofree uint8_t *states = g_new0(uint8_t, tables->paths.count);
    uint32_t *stacks[ROLE_COUNT] = {g_new0(uint32_t, tables->paths.count), callers};
    for (uint32_t i = 1; i < tables->paths.count; i++) {
        uint32_t parent = tables->paths.at[i].parent;
        uint8_t state = states[parent];
        for (Role role = 0; role < ROLE_COUNT; role++) { /* the caller's state is the one kept */
            if (!roles[i].is_used[role])
                continue;
            Resolved resolved = self->resolved.at[roles[i].resolved[role]];
            bool is_dropped =
                state == CLOSED || (state == OPEN && resolved.match == MATCHES_OUTERMOST);
            stacks[role][i] = is_dropped ? callers[parent]
                                         : profile_stack(self->builder->profile, callers[parent],
                                                         resolved.location);
            if (resolved.match == MATCHES_NONE)
                states[i] = MAX(state, OPEN);
            else
                states[i] = state == ALL_MATCH ? ALL_MATCH : CLOSED;
        }
    }
    return stacks[AS_LEAF];
}

uint32_t *pprof_stacks(References *references, Builder *builder, const DecodeOptions *options) {
    const PprofTables *tables = references->tables;
    Resolver self = {references, tables, builder,
                     mappings_make(builder, options, RETURNS_MAY_BE_ADJUSTED),
                     drop_frames_new(string_at(references, tables->scalars[PPROF_DROP_FRAMES]),
                                     string_at(references, tables->scalars[PPROF_KEEP_FRAMES]))};
    g_autofree PathRoles *roles = resolve_paths(&self);
    mappings_symbolise(&self.mappings);
    for (uint32_t i = 0; self.patterns.drop && i < self.resolved.count; i++)
        if (self.resolved.at[i].is_address)
            match_symbolised(&self, &self.resolved.at[i]);
    uint32_t *stacks = stacks_of_paths(&self, roles);
    mappings_clear(&self.mappings);
    drop_frames_clear(&self.patterns);
    vec_clear(&self.resolved);
    vec_clear(&self.functions);
    vec_clear(&self.lines);
    vec_clear(&self.frames);
    index_map_clear(&self.resolved_index);
    index_map_clear(&self.function_index);
    index_map_clear(&self.mapping_index);
    index_map_clear(&self.verdicts);
    return stacks;
}
