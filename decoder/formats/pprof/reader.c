#include "decoder/formats/pprof/reader.h"

#include "decoder/base/error.h"
#include "decoder/formats/common/builder.h"
#include "decoder/formats/pprof/drop_frames.h"
#include "decoder/formats/pprof/tables.h"
#include "decoder/model/events.h"

static bool is_message(Cursor bytes) {
    for (Field field; wire_next(&bytes, &field);)
        if (field.number == 0 || field.number >= PPROF_FIELD_COUNT)
            return false;
    return !bytes.failed;
}

/* Some text is well-formed protobuf, but none has the low bytes of small ids and empty strings. */
static bool is_binary(Cursor head) {
    for (const uint8_t *at = head.at; at < head.end; at++)
        if (*at < '\t')
            return true;
    return false;
}

/* There is no magic number, but little else starts with several well-formed fields of a profile. */
bool pprof_recognise(Cursor head) {
    enum {
        ENOUGH = 64
    };
    if (!is_binary(head))
        return false;
    unsigned fields = 0, messages = 0;
    for (Field field; fields < ENOUGH && wire_next(&head, &field); fields++) {
        bool holds_message = field.number <= PPROF_FUNCTION || field.number == PPROF_PERIOD_TYPE;
        unsigned type = holds_message || field.number == PPROF_STRING ? WIRE_BYTES : WIRE_VARINT;
        if (field.number == 0 || field.number >= PPROF_FIELD_COUNT ||
            (field.type != type && field.number != PPROF_COMMENT) ||
            (holds_message && !is_message(field.bytes)))
            return false;
        messages += holds_message;
    }
    return fields >= 3 && (messages || fields == ENOUGH);
}

/* Which of a location's functions drop_frames matches. */
typedef enum {
    MATCHES_NONE,
    MATCHES_INLINED, /* that one is left out of the location, with those inside it */
    MATCHES_OUTERMOST,
} Match;

typedef struct {
    uint32_t location;
    Match match;
} Resolved;

/* A function in a mapping. */
typedef struct {
    Frame frame;
    bool is_dropped;
} KnownFunction;

typedef struct {
    const PprofTables *tables;
    Builder builder;
    DropFrames patterns;
    Vec(Resolved) resolved;
    Vec(KnownFunction) functions;
    IndexMap resolved_index, function_index;
    Vec(Cursor) lines;
    Vec(Frame) frames;
    Vec(uint32_t) columns; /* for each event, its sample type */
    bool dangles;          /* it refers to a string, function or location that it lacks */
} Pprof;

static Text string_at(Pprof *self, uint64_t index) {
    self->dangles |= index >= self->tables->strings.ends.count;
    Cursor bytes = messages_at(&self->tables->strings, index);
    return (Text){(const char *)bytes.at, (const char *)bytes.end};
}

/* No more than a name can keep, since one long string may be named again and again. */
static Text name_at(Pprof *self, uint64_t index) {
    Text text = string_at(self, index);
    return (Text){text.at, text.at + MIN(text_size(text), (size_t)2 * TEXT_MAX_SIZE)};
}

static Text string_in(Pprof *self, Cursor message, uint64_t field) {
    return name_at(self, wire_number(message, field));
}

static Cursor message_with_id(Pprof *self, const Messages *messages, uint64_t id) {
    Cursor message = messages_with_id(messages, id);
    self->dangles |= id && !cursor_left(&message);
    return message;
}

static bool is_same(Text a, Text b) {
    return text_size(a) == text_size(b) && (!text_size(a) || memcmp(a.at, b.at, text_size(a)) == 0);
}

static void add_definition(Pprof *self, uint32_t index, Text system_name, uint64_t start_line) {
    Profile *profile = self->builder.profile;
    Function function = profile->functions.at[index];
    Name linkage_name = builder_name(&self->builder, system_name);
    function.linkage_name = linkage_name == function.name ? NO_NAME : linkage_name;
    function.start_line = start_line <= UINT32_MAX ? (uint32_t)start_line : 0;
    profile_function(profile, function);
}

/* `function` is empty for an address that was never symbolised. */
static KnownFunction read_function(Pprof *self, Cursor function, Cursor mapping) {
    Profile *profile = self->builder.profile;
    Text name = string_in(self, function, FUNCTION_NAME),
         system_name = string_in(self, function, FUNCTION_SYSTEM_NAME);
    PrintedFrame printed = {text_size(name) ? name : system_name,
                            string_in(self, mapping, MAPPING_FILE),
                            string_in(self, function, FUNCTION_FILE)};
    uint32_t module = builder_module(&self->builder, printed.module);
    if (module != NO_MODULE)
        profile->modules.at[module].build_id =
            builder_name(&self->builder, string_in(self, mapping, MAPPING_BUILD_ID));
    if (!text_size(printed.name))
        return (KnownFunction){.frame.function = profile_stand_in(profile, module)};
    Frame frame = builder_frame(&self->builder, &printed);
    add_definition(self, frame.function, system_name, wire_number(function, FUNCTION_START_LINE));
    bool is_derived = is_same(printed.name, system_name);
    Name matched = is_derived ? profile->functions.at[frame.function].name
                              : builder_name(&self->builder, name);
    return (KnownFunction){
        frame, drop_frames_match(&self->patterns, profile_text(profile, matched), is_derived)};
}

static KnownFunction function_of(Pprof *self, Cursor line, uint32_t mapping) {
    uint64_t id = wire_number(line, LINE_FUNCTION);
    uint32_t index = index_map_intern(&self->function_index, id, mapping, self->functions.count);
    if (index == self->functions.count) {
        KnownFunction function =
            read_function(self, message_with_id(self, &self->tables->functions, id),
                          messages_at(&self->tables->mappings, mapping));
        vec_push(&self->functions, function);
    }
    KnownFunction function = self->functions.at[index];
    function.frame.line = id ? (uint32_t)wire_number(line, LINE_NUMBER) : 0;
    return function;
}

/* As Location.address. pprof does not say whether a caller's is a return address. */
static uint64_t file_offset(uint64_t address, Cursor mapping) {
    uint64_t start = wire_number(mapping, MAPPING_START);
    if (!address || address < start || address >= wire_number(mapping, MAPPING_LIMIT))
        return 0;
    return address - start + wire_number(mapping, MAPPING_OFFSET);
}

/* A location lists its innermost function first. */
static Resolved resolve(Pprof *self, Cursor location) {
    uint32_t mapping =
        index_map_find(&self->tables->mappings.by_id, wire_number(location, LOCATION_MAPPING), 0);
    uint64_t address = wire_number(location, LOCATION_ADDRESS);
    self->lines.count = self->frames.count = 0;
    for (Field field; wire_next(&location, &field);)
        if (field.number == LOCATION_LINE)
            vec_push(&self->lines, field.bytes);
    if (!self->lines.count)
        vec_push(&self->lines, cursor_over(NULL, 0, false));

    Match match = MATCHES_NONE;
    for (uint32_t i = self->lines.count; i-- > 0 && match != MATCHES_INLINED;) {
        KnownFunction function = function_of(self, self->lines.at[i], mapping);
        bool is_outermost = i == self->lines.count - 1;
        if (function.is_dropped && match == MATCHES_NONE)
            match = is_outermost ? MATCHES_OUTERMOST : MATCHES_INLINED;
        if (is_outermost || (match != MATCHES_INLINED && i < MAX_NAMED_INLINES - 1))
            vec_push(&self->frames, function.frame);
    }
    Profile *profile = self->builder.profile;
    Location key = {address, profile->functions.at[self->frames.at[0].function].module};
    if (key.module != NO_MODULE)
        key.address = file_offset(address, messages_at(&self->tables->mappings, mapping));
    return (Resolved){profile_resolved_location(profile, key, self->frames.at, self->frames.count),
                      match};
}

static Resolved resolved_by_id(Pprof *self, uint64_t id) {
    if (id == CUT_LOCATION)
        return (Resolved){profile_truncated_location(self->builder.profile)};
    uint32_t index = index_map_intern(&self->resolved_index, id, 0, self->resolved.count);
    if (index == self->resolved.count) {
        Resolved resolved = resolve(self, message_with_id(self, &self->tables->locations, id));
        vec_push(&self->resolved, resolved);
    }
    return self->resolved.at[index];
}

/* A match drops its callees, but only below some location that does not match. */
static uint32_t *stacks_of_paths(Pprof *self) {
    enum {
        ALL_MATCH,
        OPEN,
        CLOSED
    };
    const PprofTables *tables = self->tables;
    uint32_t *stacks = g_new0(uint32_t, tables->paths.count);
    g_autofree uint8_t *states = g_new0(uint8_t, tables->paths.count);
    for (uint32_t i = 1; i < tables->paths.count; i++) {
        uint32_t parent = tables->paths.at[i].parent;
        Resolved resolved = resolved_by_id(self, tables->paths.at[i].location);
        uint8_t state = states[parent];
        bool is_dropped = state == CLOSED || (state == OPEN && resolved.match == MATCHES_OUTERMOST);
        stacks[i] = is_dropped
                        ? stacks[parent]
                        : profile_stack(self->builder.profile, stacks[parent], resolved.location);
        if (resolved.match == MATCHES_NONE)
            states[i] = MAX(state, OPEN);
        else
            states[i] = state == ALL_MATCH ? ALL_MATCH : CLOSED;
    }
    return stacks;
}

/* What a sample's labels say. */
typedef struct {
    uint32_t thread, tag_set;
} SampleContext;

static bool labels_fit_tags(const Messages *label_sets) {
    for (uint32_t i = 0; i < label_sets->ends.count; i++) {
        Cursor labels = messages_at(label_sets, i);
        for (unsigned numbers = 0; cursor_left(&labels); numbers++, cursor_varint(&labels))
            if (numbers == 2 * MAX_TAGS)
                return false;
    }
    return label_sets->ends.count <= MAX_TAG_SETS;
}

static SampleContext read_labels(Pprof *self, Cursor labels, bool keeps_tags) {
    Text comm = text_of("");
    Label tags[MAX_TAGS];
    uint32_t count = 0;
    while (cursor_left(&labels)) {
        Text key = name_at(self, cursor_varint(&labels)),
             value = name_at(self, cursor_varint(&labels));
        if (text_is(key, PPROF_COMM_LABEL))
            comm = value;
        else if (keeps_tags)
            tags[count++] =
                (Label){builder_name(&self->builder, key), builder_name(&self->builder, value)};
    }
    return (SampleContext){builder_thread(&self->builder, comm, -1, -1),
                           profile_tag_set(self->builder.profile, tags, count)};
}

/* One for each set of labels. Past a limit no sample has tags: keeping only some would make the
 * total of any tag wrong. */
static SampleContext *read_label_sets(Pprof *self) {
    const Messages *sets = &self->tables->label_sets;
    bool keeps_tags = labels_fit_tags(sets);
    if (!keeps_tags)
        profile_warn(self->builder.profile, "too-many-tags",
                     "label samples with fewer and coarser values, such as a route and not a "
                     "request's id",
                     "a sample has more than %d labels, or there are more than %d different sets "
                     "of them, so none is kept as a tag; every sample still counts",
                     MAX_TAGS, MAX_TAG_SETS);
    SampleContext *contexts = g_new0(SampleContext, sets->ends.count);
    for (uint32_t i = 0; i < sets->ends.count; i++)
        contexts[i] = read_labels(self, messages_at(sets, i), keeps_tags);
    return contexts;
}

/* The period applies to the type that it names. A heap's names only "space", so there it applies to
 * every type in bytes. */
static uint64_t period_of(Pprof *self, Text name, Text unit) {
    const PprofTables *tables = self->tables;
    uint64_t period = tables->scalars[PPROF_PERIOD];
    if (period > INT64_MAX ||
        MAX(tables->period_type, tables->period_unit) >= tables->strings.ends.count)
        return 0;
    bool applies = is_same(unit, name_at(self, tables->period_unit)) &&
                   (is_same(name, name_at(self, tables->period_type)) || text_is(unit, "bytes"));
    return applies ? period : 0;
}

/* Adds an event for each sample type without negative values, and gives the type that counts
 * samples, or NO_INDEX. */
static uint32_t add_events(Pprof *self) {
    Profile *profile = self->builder.profile;
    uint32_t counts = NO_INDEX;
    for (uint32_t i = 0; i < self->tables->width; i++) {
        if (self->tables->has_negative[i])
            continue;
        vec_push(&self->columns, i);
        Cursor type = messages_at(&self->tables->types, i);
        Text name = string_in(self, type, VALUE_TYPE_TYPE),
             unit = string_in(self, type, VALUE_TYPE_UNIT);
        if (text_is(name, "samples") && text_is(unit, "count") && counts == NO_INDEX)
            counts = i;
        Event event = {.name =
                           builder_name(&self->builder, text_size(name) ? name : text_of("value"))};
        event.recorded_name = event.name;
        event.unit = builder_name(&self->builder, text_size(unit) ? unit : text_of("count"));
        event.period = period_of(self, name, unit);
        vec_push(&profile->events, event);
    }
    return counts;
}

static void add_tallies(Pprof *self) {
    const PprofTables *tables = self->tables;
    uint32_t counts = add_events(self);
    g_autofree uint32_t *stacks = stacks_of_paths(self);
    g_autofree SampleContext *contexts = read_label_sets(self);
    for (uint32_t i = 0; i < tables->rows.count; i++) {
        const SampleRow *row = &tables->rows.at[i];
        const uint64_t *values = &tables->values.at[(size_t)i * tables->width];
        Tally tally = {.thread = contexts[row->labels].thread,
                       .stack = stacks[row->path],
                       .tag_set = contexts[row->labels].tag_set};
        if (tally.stack == EMPTY_STACK)
            tally.stack = builder_finish_stack(&self->builder);
        for (tally.event = 0; tally.event < self->columns.count; tally.event++) {
            tally.weight = values[self->columns.at[tally.event]];
            tally.samples = counts == NO_INDEX ? 0 : values[counts];
            if (tally.weight && !tally.samples)
                tally.samples = row->records;
            if (tally.samples)
                profile_tally(self->builder.profile, tally);
        }
    }
}

static void describe(Pprof *self) {
    Profile *profile = self->builder.profile;
    const uint64_t *scalars = self->tables->scalars;
    events_finish(profile);
    Name wanted = builder_name(&self->builder, string_at(self, scalars[PPROF_DEFAULT_TYPE]));
    profile->default_event = profile->events.count - 1;
    for (uint32_t i = profile->events.count; i-- > 0;)
        if (profile->events.at[i].recorded_name == wanted)
            profile->default_event = i;
    profile->last_time = scalars[PPROF_DURATION] <= INT64_MAX ? scalars[PPROF_DURATION] : 0;
    profile_set_wall_clock(profile, (int64_t)scalars[PPROF_TIME]);
}

/* Leaving out only the negative values would make every total of that type wrong. */
static void warn_of_negative_types(Pprof *self) {
    enum {
        LONGEST_LIST = 200
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < self->tables->width && list->len < LONGEST_LIST; i++) {
        if (!self->tables->has_negative[i])
            continue;
        Text name = string_in(self, messages_at(&self->tables->types, i), VALUE_TYPE_TYPE);
        g_string_append(list, list->len ? ", " : "");
        g_string_append_len(list, name.at, (gssize)MIN(text_size(name), LONGEST_LIST));
    }
    profile_warn(
        self->builder.profile, "negative-values",
        "upload a profile from before and one from after, without `seconds=`, and compare them",
        "these sample types are differences with negative values, and are left out: %s", list->str);
}

static bool convert(const PprofTables *tables, Profile *profile, GError **error) {
    if (!tables->rows.count || !tables->width)
        return fail(error, ERROR_NO_SAMPLES,
                    "the pprof profile holds no samples; profile for longer, or under load");
    if (tables->types.ends.count > MAX_EVENTS)
        return fail(error, ERROR_MALFORMED, "the pprof profile has more than %d sample types",
                    MAX_EVENTS);
    if (tables->types.ends.count != tables->width || !tables->strings.ends.count)
        return fail(
            error, ERROR_MALFORMED,
            "the pprof profile lacks its sample types or its names; it is cut short or damaged");
    Pprof self = {.tables = tables, .builder.profile = profile};
    self.patterns = drop_frames_new(string_at(&self, tables->scalars[PPROF_DROP_FRAMES]),
                                    string_at(&self, tables->scalars[PPROF_KEEP_FRAMES]));
    add_tallies(&self);
    describe(&self);
    bool has_negative = self.columns.count < tables->width;
    if (has_negative)
        warn_of_negative_types(&self);
    drop_frames_clear(&self.patterns);
    vec_clear(&self.functions);
    vec_clear(&self.columns);
    index_map_clear(&self.function_index);
    builder_clear(&self.builder);
    vec_clear(&self.resolved);
    vec_clear(&self.lines);
    vec_clear(&self.frames);
    index_map_clear(&self.resolved_index);
    if (self.dangles)
        return fail(error, ERROR_MALFORMED,
                    "the pprof profile refers to names or locations that it lacks; it is cut short "
                    "or damaged");
    if (has_negative && !profile_sample_count(profile))
        return fail(error, ERROR_MALFORMED,
                    "every sample type in the pprof profile has negative values or none, as in a "
                    "difference of two profiles; upload those two instead");
    return profile_sample_count(profile) ||
           fail(error, ERROR_NO_SAMPLES, "every value in the pprof profile is zero");
}

bool pprof_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    PprofTables tables = {0};
    bool read = pprof_tables_read(&tables, input, options->progress, error) &&
                convert(&tables, profile, error);
    pprof_tables_clear(&tables);
    return read;
}
