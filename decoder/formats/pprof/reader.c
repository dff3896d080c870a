#include "decoder/formats/pprof/reader.h"

#include "decoder/base/error.h"
#include "decoder/formats/pprof/stacks.h"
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

typedef struct {
    const PprofTables *tables;
    References references;
    Builder builder;
    Vec(uint32_t) columns; /* for each event, its sample type */
} Pprof;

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
        Text key = name_at(&self->references, cursor_varint(&labels)),
             value = name_at(&self->references, cursor_varint(&labels));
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
    bool applies = is_same_string(unit, name_at(&self->references, tables->period_unit)) &&
                   (is_same_string(name, name_at(&self->references, tables->period_type)) ||
                    text_is(unit, "bytes"));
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
        Text name = string_in(&self->references, type, VALUE_TYPE_TYPE),
             unit = string_in(&self->references, type, VALUE_TYPE_UNIT);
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

static void add_tallies(Pprof *self, const DecodeOptions *options) {
    const PprofTables *tables = self->tables;
    uint32_t counts = add_events(self);
    g_autofree uint32_t *stacks = pprof_stacks(&self->references, &self->builder, options);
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

static void describe_clock(Pprof *self) {
    const PprofTables *tables = self->tables;
    Profile *profile = self->builder.profile;
    if (MAX(tables->period_type, tables->period_unit) >= tables->strings.ends.count ||
        !text_is(name_at(&self->references, tables->period_unit), "nanoseconds"))
        return;
    profile->clock = builder_name(&self->builder, name_at(&self->references, tables->period_type));
    profile->clock_period = tables->scalars[PPROF_PERIOD];
}

static void describe(Pprof *self) {
    Profile *profile = self->builder.profile;
    const uint64_t *scalars = self->tables->scalars;
    events_finish(profile);
    describe_clock(self);
    Name wanted =
        builder_name(&self->builder, string_at(&self->references, scalars[PPROF_DEFAULT_TYPE]));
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
        Text name =
            string_in(&self->references, messages_at(&self->tables->types, i), VALUE_TYPE_TYPE);
        g_string_append(list, list->len ? ", " : "");
        g_string_append_len(list, name.at, (gssize)MIN(text_size(name), LONGEST_LIST));
    }
    profile_warn(
        self->builder.profile, "negative-values",
        "upload a profile from before and one from after, without `seconds=`, and compare them",
        "these sample types are differences with negative values, and are left out: %s", list->str);
}

static bool convert(const PprofTables *tables, const DecodeOptions *options, Profile *profile,
                    GError **error) {
    if ((!tables->rows.count && !options->is_slice) || !tables->width)
        return fail(error, ERROR_NO_SAMPLES,
                    "the pprof profile holds no samples; profile for longer, or under load");
    if (tables->types.ends.count > MAX_EVENTS)
        return fail(error, ERROR_MALFORMED, "the pprof profile has more than %d sample types",
                    MAX_EVENTS);
    if (tables->types.ends.count != tables->width || !tables->strings.ends.count)
        return fail(
            error, ERROR_MALFORMED,
            "the pprof profile lacks its sample types or its names; it is cut short or damaged");
    Pprof self = {tables, .references.tables = tables, .builder.profile = profile};
    add_tallies(&self, options);
    describe(&self);
    bool has_negative = self.columns.count < tables->width;
    if (has_negative)
        warn_of_negative_types(&self);
    vec_clear(&self.columns);
    builder_clear(&self.builder);
    if (self.references.dangles)
        return fail(error, ERROR_MALFORMED,
                    "the pprof profile refers to names or locations that it lacks; it is cut short "
                    "or damaged");
    if (has_negative && !profile_sample_count(profile))
        return fail(error, ERROR_MALFORMED,
                    "every sample type in the pprof profile has negative values or none, as in a "
                    "difference of two profiles; upload those two instead");
    return profile_sample_count(profile) || options->is_slice ||
           fail(error, ERROR_NO_SAMPLES, "every value in the pprof profile is zero");
}

bool pprof_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    PprofTables tables = {0};
    bool read = pprof_tables_read(&tables, input, options->progress, error);
    if (!tables.rows.count)
        tables.width = MIN(tables.types.ends.count, MAX_EVENTS);
    read = read && convert(&tables, options, profile, error);
    pprof_tables_clear(&tables);
    return read;
}
