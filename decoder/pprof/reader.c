#include "decoder/pprof/reader.h"

#include "decoder/base/error.h"
#include "decoder/pprof/tables.h"
#include "decoder/profile/events.h"
#include "decoder/text/builder.h"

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

typedef struct {
    uint32_t location; /* NO_INDEX if its first frame is dropped */
    bool drops_callees;
} Resolved;

typedef struct {
    const PprofTables *tables;
    Builder builder;
    GRegex *drop, *keep;
    Vec(Resolved) resolved;
    IndexMap resolved_index;
    Vec(Cursor) lines;
    bool dangles; /* it refers to a string, function or location that it lacks */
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

static GRegex *whole_name_pattern(Pprof *self, uint64_t field) {
    Text text = string_at(self, self->tables->scalars[field]);
    g_autofree char *pattern = g_strdup_printf("(*LIMIT_MATCH=10000)^(?:%.*s)$",
                                               (int)MIN(text_size(text), INT_MAX), text.at);
    /* GRegex takes it for granted that a pattern is UTF-8. */
    bool usable = text_size(text) && g_utf8_validate(pattern, -1, NULL);
    return usable ? g_regex_new(pattern, 0, 0, NULL) : NULL;
}

static bool is_dropped(const Pprof *self, Frame frame) {
    const Profile *profile = self->builder.profile;
    const char *name = profile_text(profile, profile->functions.at[frame.function].name);
    return self->drop && g_regex_match(self->drop, name, 0, NULL) &&
           !(self->keep && g_regex_match(self->keep, name, 0, NULL));
}

/* `line` is empty for an address that was never symbolised. */
static Frame frame_of(Pprof *self, Cursor line, Cursor mapping) {
    Profile *profile = self->builder.profile;
    Cursor function =
        message_with_id(self, &self->tables->functions, wire_number(line, LINE_FUNCTION));
    PrintedFrame printed = {
        string_in(self, function, FUNCTION_NAME), string_in(self, mapping, MAPPING_FILE),
        string_in(self, function, FUNCTION_FILE), .line = (uint32_t)wire_number(line, LINE_NUMBER)};
    if (!text_size(printed.name))
        printed.name = string_in(self, function, FUNCTION_SYSTEM_NAME);
    uint32_t module = builder_module(&self->builder, printed.module);
    if (module != NO_MODULE)
        profile->modules.at[module].build_id =
            builder_name(&self->builder, string_in(self, mapping, MAPPING_BUILD_ID));
    return text_size(printed.name) ? builder_frame(&self->builder, &printed)
                                   : (Frame){.function = profile_stand_in(profile, module)};
}

/* A location lists its innermost function first. */
static Resolved resolve(Pprof *self, Cursor location) {
    Profile *profile = self->builder.profile;
    Cursor mapping =
        messages_with_id(&self->tables->mappings, wire_number(location, LOCATION_MAPPING));
    self->lines.count = 0;
    for (Field field; wire_next(&location, &field);)
        if (field.number == LOCATION_LINE)
            vec_push(&self->lines, field.bytes);
    if (!self->lines.count)
        vec_push(&self->lines, cursor_over(NULL, 0, false));

    Resolved resolved = {.location = NO_INDEX};
    for (uint32_t i = self->lines.count; i-- > 0 && !resolved.drops_callees;) {
        Frame frame = frame_of(self, self->lines.at[i], mapping);
        resolved.drops_callees = is_dropped(self, frame);
        if (resolved.drops_callees || (i >= MAX_NAMED_INLINES - 1 && resolved.location != NO_INDEX))
            continue;
        resolved.location = resolved.location == NO_INDEX
                                ? profile_named_location(profile, frame)
                                : profile_inlined_location(profile, resolved.location, frame);
    }
    return resolved;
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

static uint32_t *stacks_of_paths(Pprof *self) {
    const PprofTables *tables = self->tables;
    uint32_t *stacks = g_new0(uint32_t, tables->paths.count);
    g_autofree bool *closed = g_new0(bool, tables->paths.count);
    for (uint32_t i = 1; i < tables->paths.count; i++) {
        uint32_t parent = tables->paths.at[i].parent;
        Resolved resolved = resolved_by_id(self, tables->paths.at[i].location);
        stacks[i] = closed[parent] || resolved.location == NO_INDEX
                        ? stacks[parent]
                        : profile_stack(self->builder.profile, stacks[parent], resolved.location);
        closed[i] = closed[parent] || (resolved.drops_callees && stacks[i] != EMPTY_STACK);
    }
    return stacks;
}

static uint32_t thread_of(Pprof *self, Cursor labels) {
    Text comm = text_of("");
    while (cursor_left(&labels)) {
        Text key = string_at(self, cursor_varint(&labels)),
             value = name_at(self, cursor_varint(&labels));
        if (text_is(key, PPROF_COMM_LABEL))
            comm = value;
    }
    return builder_thread(&self->builder, comm, -1, -1);
}

/* Adds an event for each sample type, and gives the one that counts samples, or NO_INDEX. */
static uint32_t add_events(Pprof *self) {
    Profile *profile = self->builder.profile;
    uint32_t counts = NO_INDEX;
    for (uint32_t i = 0; i < self->tables->width; i++) {
        Cursor type = messages_at(&self->tables->types, i);
        Text name = string_in(self, type, VALUE_TYPE_TYPE),
             unit = string_in(self, type, VALUE_TYPE_UNIT);
        if (text_is(name, "samples") && text_is(unit, "count") && counts == NO_INDEX)
            counts = i;
        Event event = {.name =
                           builder_name(&self->builder, text_size(name) ? name : text_of("value"))};
        event.recorded_name = event.name;
        event.unit = builder_name(&self->builder, text_size(unit) ? unit : text_of("count"));
        vec_push(&profile->events, event);
    }
    return counts;
}

static void add_tallies(Pprof *self) {
    const PprofTables *tables = self->tables;
    uint32_t counts = add_events(self);
    g_autofree uint32_t *stacks = stacks_of_paths(self);
    for (uint32_t i = 0; i < tables->rows.count; i++) {
        const SampleRow *row = &tables->rows.at[i];
        const uint64_t *values = &tables->values.at[(size_t)i * tables->width];
        Tally tally = {.thread = thread_of(self, messages_at(&tables->label_sets, row->labels)),
                       .stack = stacks[row->path]};
        if (tally.stack == EMPTY_STACK)
            tally.stack = builder_finish_stack(&self->builder);
        for (tally.event = 0; tally.event < tables->width; tally.event++) {
            tally.weight = values[tally.event];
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
    profile->wall_time = (int64_t)scalars[PPROF_TIME] / 1000000000;
    profile->last_time = scalars[PPROF_DURATION] <= INT64_MAX ? scalars[PPROF_DURATION] : 0;
}

static bool convert(const PprofTables *tables, Profile *profile, GError **error) {
    if (!tables->rows.count || !tables->width)
        return fail(error, ERROR_NO_SAMPLES,
                    "the pprof profile holds no samples; profile for longer, or under load");
    if (tables->types.ends.count != tables->width || !tables->strings.ends.count)
        return fail(
            error, ERROR_MALFORMED,
            "the pprof profile lacks its sample types or its names; it is cut short or damaged");
    Pprof self = {.tables = tables, .builder.profile = profile};
    g_autoptr(GRegex) drop = self.drop = whole_name_pattern(&self, PPROF_DROP_FRAMES);
    g_autoptr(GRegex) keep = self.keep = whole_name_pattern(&self, PPROF_KEEP_FRAMES);
    add_tallies(&self);
    describe(&self);
    builder_clear(&self.builder);
    vec_clear(&self.resolved);
    vec_clear(&self.lines);
    index_map_clear(&self.resolved_index);
    if (self.dangles)
        return fail(error, ERROR_MALFORMED,
                    "the pprof profile refers to names or locations that it lacks; it is cut short "
                    "or damaged");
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
