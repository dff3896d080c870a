#include "decoder/push/otlp_samples.h"

#include "decoder/base/error.h"
#include "decoder/push/otlp_stacks.h"
#include "decoder/push/slice_events.h"

typedef struct {
    OtlpDictionary *dictionary;
    Builder builder;
    OtlpStacks stacks;
    bool weighs_samples; /* a value is a number of samples */
    Name comm;           /* the rest are of the current sample */
    Vec(Label) tags;
} SampleReader;

/* These would split each stack's weight many ways, and mean nothing across machines. */
static bool is_left_out(Text key) {
    return text_is(key, "thread.id") || text_is(key, "process.pid") ||
           text_is(key, "cpu.logical_number");
}

static bool refuse_as_older(const char *what, GError **error) {
    return fail(error, ERROR_MALFORMED, "a sample in the OTLP request has %s; " OTLP_VERSION_ADVICE,
                what);
}

static bool refuse_tags(GError **error) {
    return fail(error, ERROR_TOO_LARGE,
                "a sample has more than %d attributes, or a profile more than %d different sets of "
                "them; use fewer and coarser values",
                MAX_TAGS, MAX_TAG_SETS);
}

/* Before 1.10 this field held the values, which as indices give attributes that no sample has. */
static bool read_attributes(SampleReader *self, Cursor sample, GError **error) {
    OtlpNumbers indices = {sample, OTLP_SAMPLE_ATTRIBUTES};
    for (uint64_t index = 0; otlp_next_number(&indices, &index);) {
        OtlpAttribute attribute = otlp_attribute(self->dictionary, index);
        if (!text_size(attribute.key) || text_is(attribute.key, "profile.frame.type") ||
            text_starts(attribute.key, "process.executable.build_id."))
            return refuse_as_older("values in place of its attributes", error);
        if (text_is(attribute.key, "thread.name")) {
            self->comm = builder_name(&self->builder, attribute.value);
        } else if (text_size(attribute.value) && !is_left_out(attribute.key)) {
            if (self->tags.count == MAX_TAGS)
                return refuse_tags(error);
            Label tag = {builder_name(&self->builder, attribute.key),
                         builder_name(&self->builder, attribute.value)};
            vec_push(&self->tags, tag);
        }
    }
    return true;
}

/* An id of zeros is none. */
static void add_id(SampleReader *self, const char *key, Cursor id) {
    g_autoptr(GString) hex = g_string_new(NULL);
    while (cursor_left(&id))
        g_string_append_printf(hex, "%02x", cursor_u8(&id));
    if (strspn(hex->str, "0") == hex->len)
        return;
    Profile *profile = self->builder.profile;
    Label tag = {profile_name(profile, key), profile_name(profile, hex->str)};
    vec_push(&self->tags, tag);
}

static bool read_context(SampleReader *self, Cursor sample, Tally *tally, GError **error) {
    Profile *profile = self->builder.profile;
    self->comm = NO_NAME;
    self->tags.count = 0;
    if (!read_attributes(self, sample, error))
        return false;
    uint64_t link_index = wire_number(sample, OTLP_SAMPLE_LINK);
    if (link_index) {
        Cursor link = otlp_entry(self->dictionary, OTLP_LINKS, link_index);
        add_id(self, "trace_id", otlp_bytes(link, OTLP_LINK_TRACE));
        add_id(self, "span_id", otlp_bytes(link, OTLP_LINK_SPAN));
    }
    if (self->tags.count > MAX_TAGS)
        return refuse_tags(error);
    tally->thread = profile_thread(profile, (Thread){-1, -1, self->comm});
    tally->tag_set = profile_tag_set(profile, self->tags.at, self->tags.count);
    return tally->tag_set <= MAX_TAG_SETS || refuse_tags(error);
}

static uint64_t count_times(Cursor sample) {
    uint64_t count = 0;
    OtlpNumbers times = {sample, OTLP_SAMPLE_TIMES, .is_fixed64 = true};
    for (uint64_t time = 0; otlp_next_number(&times, &time);)
        count++;
    return count;
}

/* Before 1.10 the values' field held a link's index, which looks like one value that is not packed.
 */
static bool may_be_link(const SampleReader *self, Cursor sample) {
    uint64_t index = wire_number(sample, OTLP_SAMPLE_VALUES);
    return index && index < self->dictionary->tables[OTLP_LINKS].count &&
           !wire_number(sample, OTLP_SAMPLE_LINK);
}

static bool read_weight(const SampleReader *self, Cursor sample, Tally *tally, GError **error) {
    OtlpNumbers values = {sample, OTLP_SAMPLE_VALUES};
    uint64_t count = 0, times = count_times(sample);
    for (uint64_t value = 0; otlp_next_number(&values, &value); count++) {
        if (value > INT64_MAX - tally->weight)
            return fail(error, ERROR_MALFORMED,
                        "a sample in the OTLP request has a value that is negative or too large");
        tally->weight += value;
    }
    if (count == 1 && may_be_link(self, sample))
        return refuse_as_older("a link in place of its values", error);
    if (!count && !times)
        return refuse_as_older("neither values nor timestamps", error);
    if (count && times && count != times)
        return refuse_as_older("unequal numbers of values and timestamps", error);
    tally->weight = count ? tally->weight : times;
    tally->samples = self->weighs_samples ? tally->weight : MAX(count, times);
    return true;
}

static bool read_samples(SampleReader *self, Cursor sent, GError **error) {
    for (Cursor sample; otlp_next(&sent, OTLP_SAMPLES, &sample);) {
        Tally tally = {0};
        if (!read_weight(self, sample, &tally, error) || !read_context(self, sample, &tally, error))
            return false;
        if (!tally.weight)
            continue;
        tally.stack = otlp_stack(&self->stacks, wire_number(sample, OTLP_SAMPLE_STACK));
        profile_tally(self->builder.profile, tally);
    }
    return !self->builder.profile->overflowed ||
           fail(error, ERROR_MALFORMED, "the values of an OTLP profile add up to more than 2^63");
}

static SliceEventHints add_event(SampleReader *self, Cursor sent) {
    OtlpDictionary *dictionary = self->dictionary;
    Profile *profile = self->builder.profile;
    Cursor type = otlp_bytes(sent, OTLP_SAMPLE_TYPE),
           period_type = otlp_bytes(sent, OTLP_PERIOD_TYPE);
    Name name = builder_name(&self->builder, otlp_string(dictionary, type, OTLP_TYPE_NAME)),
         unit = builder_name(&self->builder, otlp_string(dictionary, type, OTLP_TYPE_UNIT)),
         clock = builder_name(&self->builder, otlp_string(dictionary, period_type, OTLP_TYPE_NAME)),
         period_unit =
             builder_name(&self->builder, otlp_string(dictionary, period_type, OTLP_TYPE_UNIT));
    Name samples = profile_name(profile, "samples"), count = profile_name(profile, "count");
    uint64_t period = wire_number(sent, OTLP_PERIOD);
    period = period <= INT64_MAX ? period : 0;
    Event event = {name ? name : samples, .unit = unit ? unit : count};
    event.period = clock == event.name && period_unit == event.unit ? period : 0;
    vec_push(&profile->events, event);
    self->weighs_samples = event.name == samples && event.unit == count;

    SliceEventHints hints = {0};
    uint64_t scale = slice_events_nanoseconds_in(profile_text(profile, period_unit));
    if (clock && scale && period <= INT64_MAX / scale)
        hints = (SliceEventHints){profile_text(profile, clock), period * scale};
    return hints;
}

Profile *otlp_samples_read(OtlpDictionary *dictionary, const Cursor *profiles, uint32_t count,
                           const DecodeOptions *options, GError **error) {
    g_autoptr(Profile) profile = profile_new();
    profile->format = profile_name(profile, "otlp");
    DecodeOptions of_slice = *options;
    of_slice.is_slice = true;
    SampleReader self = {dictionary, builder_make(profile, NULL)};
    self.stacks = otlp_stacks_make(dictionary, &self.builder, &of_slice);
    SliceEventHints hints = add_event(&self, profiles[0]);
    bool is_read = true;
    for (uint32_t i = 0; is_read && i < count; i++)
        is_read = read_samples(&self, profiles[i], error);
    otlp_stacks_finish(&self.stacks);
    builder_clear(&self.builder);
    vec_clear(&self.tags);
    return is_read && otlp_check_indices(dictionary, error) &&
                   slice_events_prepare(profile, &hints, error)
               ? g_steal_pointer(&profile)
               : NULL;
}
