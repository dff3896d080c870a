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
    uint32_t mapping;
} KnownFunction;

typedef struct {
    uint32_t function; /* the index of its message */
    uint32_t number;
} Line;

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
    /* These hold an index plus one for each message, and for one more that stands for the absent.
     */
    uint32_t (*resolved_by_role)[ROLE_COUNT];
    uint32_t *first_functions; /* in further mappings, a function is in `function_index` */
    uint32_t *known_mappings;
    Name *names; /* by string, or NO_NAME before its first use */
    IndexMap function_index;
    IndexMap verdicts; /* whether drop_frames matches a function that a symbol file named */
    Vec(Line) lines;
    Vec(Frame) frames;
} Resolver;

static uint32_t mapping_of(Resolver *self, uint64_t id) {
    const Messages *messages = &self->tables->mappings;
    uint32_t index = messages_find(messages, id);
    uint32_t *known = &self->known_mappings[MIN(index, messages->ends.count)];
    if (*known)
        return *known - 1;
    Cursor message = messages_at(messages, index);
    FileMapping mapping = {string_in(self->references, message, MAPPING_FILE),
                           string_in(self->references, message, MAPPING_BUILD_ID),
                           wire_number(message, MAPPING_START), wire_number(message, MAPPING_LIMIT),
                           wire_number(message, MAPPING_OFFSET)};
    *known = 1 + mappings_add(&self->mappings, &mapping);
    return *known - 1;
}

static Name name_of(Resolver *self, uint64_t string) {
    Text text = name_at(self->references, string);
    if (text_size(text) && !self->names[string])
        self->names[string] = builder_name(self->builder, text);
    return text_size(text) ? self->names[string] : NO_NAME;
}

static void add_definition(Resolver *self, uint32_t index, Name linkage_name, uint64_t start_line) {
    Profile *profile = self->builder->profile;
    Function function = profile->functions.at[index];
    function.linkage_name = linkage_name == function.name ? NO_NAME : linkage_name;
    function.start_line = start_line <= UINT32_MAX ? (uint32_t)start_line : 0;
    profile_function(profile, function);
}

/* The result's function is NO_INDEX if it has no name, as Go writes for C code. */
static KnownFunction read_function(Resolver *self, uint32_t index, uint32_t mapping) {
    Profile *profile = self->builder->profile;
    uint64_t fields[FUNCTION_START_LINE + 1] = {0};
    wire_numbers(messages_at(&self->tables->functions, index), fields, G_N_ELEMENTS(fields));
    Text name = name_at(self->references, fields[FUNCTION_NAME]),
         system_name = name_at(self->references, fields[FUNCTION_SYSTEM_NAME]);
    PrintedFrame printed = {text_size(name) ? name : system_name};
    if (!text_size(printed.name))
        return (KnownFunction){.frame.function = NO_INDEX, .mapping = mapping};
    Frame frame =
        builder_frame_in(self->builder, &printed, mappings_named_module(&self->mappings, mapping));
    frame.file = name_of(self, fields[FUNCTION_FILE]);
    add_definition(self, frame.function, name_of(self, fields[FUNCTION_SYSTEM_NAME]),
                   fields[FUNCTION_START_LINE]);
    if (!self->patterns.drop)
        return (KnownFunction){frame, .mapping = mapping};
    bool is_derived = is_same_string(printed.name, system_name);
    Name matched =
        is_derived ? profile->functions.at[frame.function].name : builder_name(self->builder, name);
    return (KnownFunction){
        frame, drop_frames_match(&self->patterns, profile_text(profile, matched), is_derived),
        mapping};
}

/* Valid until the next call. */
static const KnownFunction *function_of(Resolver *self, Line line, uint32_t mapping) {
    uint32_t fresh = self->functions.count, *first = &self->first_functions[line.function];
    if (!*first)
        *first = fresh + 1;
    uint32_t index = *first - 1;
    if (index != fresh && self->functions.at[index].mapping != mapping)
        index = index_map_intern(&self->function_index, line.function, mapping, fresh);
    if (index == fresh) {
        KnownFunction function = read_function(self, line.function, mapping);
        vec_push(&self->functions, function);
    }
    return &self->functions.at[index];
}

static bool has_name(Resolver *self, uint32_t mapping) {
    for (uint32_t i = 0; i < self->lines.count; i++)
        if (function_of(self, self->lines.at[i], mapping)->frame.function != NO_INDEX)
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
        KnownFunction function = *function_of(self, self->lines.at[i], mapping);
        function.frame.line = self->lines.at[i].number;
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

static Resolved resolve(Resolver *self, uint32_t index, Role role) {
    Cursor location = messages_at(&self->tables->locations, index);
    uint64_t fields[LOCATION_ADDRESS + 1] = {0};
    self->lines.count = 0;
    for (Field field; wire_next(&location, &field);) {
        if (field.number < G_N_ELEMENTS(fields) && field.type == WIRE_VARINT)
            fields[field.number] = field.value;
        if (field.number != LOCATION_LINE)
            continue;
        uint64_t line[LINE_NUMBER + 1] = {0};
        wire_numbers(field.bytes, line, G_N_ELEMENTS(line));
        vec_push(&self->lines, (Line){index_of_id(self->references, &self->tables->functions,
                                                  line[LINE_FUNCTION]),
                                      line[LINE_FUNCTION] ? (uint32_t)line[LINE_NUMBER] : 0});
    }
    uint32_t mapping = mapping_of(self, fields[LOCATION_MAPPING]);
    uint64_t address = fields[LOCATION_ADDRESS];
    if (has_name(self, mapping))
        return resolve_named(self, mapping, address);
    return (Resolved){mappings_location(&self->mappings, mapping, address, role == AS_CALLER),
                      .is_address = true};
}

static uint32_t intern_resolved(Resolver *self, uint64_t id, Role role) {
    if (id == CUT_LOCATION)
        return vec_push(&self->resolved,
                        (Resolved){profile_truncated_location(self->builder->profile)});
    uint32_t index = index_of_id(self->references, &self->tables->locations, id);
    uint32_t *known = self->resolved_by_role[index];
    if (!known[role]) {
        Resolved resolved = resolve(self, index, role);
        known[role] = 1 + vec_push(&self->resolved, resolved);
        if (!resolved.is_address)
            known[AS_LEAF] = known[AS_CALLER] = known[role];
    }
    return known[role] - 1;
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
    self.resolved_by_role =
        g_malloc0_n(tables->locations.ends.count + 1, sizeof *self.resolved_by_role);
    self.first_functions = g_new0(uint32_t, tables->functions.ends.count + 1);
    self.known_mappings = g_new0(uint32_t, tables->mappings.ends.count + 1);
    self.names = g_new0(Name, tables->strings.ends.count);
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
    g_free(self.resolved_by_role);
    g_free(self.first_functions);
    g_free(self.known_mappings);
    g_free(self.names);
    index_map_clear(&self.function_index);
    index_map_clear(&self.verdicts);
    return stacks;
}
