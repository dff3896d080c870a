#include "decoder/push/otlp.h"

#include "decoder/base/hash.h"
#include "decoder/model/events.h"
#include "decoder/push/body.h"
#include "decoder/push/otlp_samples.h"
#include "decoder/push/sent_labels.h"
#include "decoder/push/sent_profile.h"

/* Profiles that share their labels, times, types and period, and so make one slice. */
typedef struct {
    SliceHead head;
    Vec(Cursor) profiles;
} Group;

typedef struct {
    OtlpDictionary dictionary;
    uint64_t dictionary_digest;
    Vec(Group) groups;
    IndexMap group_index;
} Export;

static void export_clear(Export *self) {
    for (uint32_t i = 0; i < self->groups.count; i++) {
        json_decref(self->groups.at[i].head.labels);
        vec_clear(&self->groups.at[i].profiles);
    }
    vec_clear(&self->groups);
    index_map_clear(&self->group_index);
    otlp_dictionary_clear(&self->dictionary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

/* A profiler of a whole host reports every process, however short, and these would make each a
 * series. A command line may also hold secrets. */
static bool is_of_one_process(Text key) {
    static const char *const keys[] = {
        "process.pid",           "process.parent_pid",       "process.vpid",
        "process.creation.time", "process.group_leader.pid", "process.session_leader.pid",
        "process.command_line",  "process.command_args",     "process.args_count"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (text_is(key, keys[i]))
            return true;
    return false;
}

static json_t *read_labels(Export *self, Cursor resource, bool keeps_pid) {
    json_t *labels = json_object();
    Text program = text_of("");
    for (Cursor pair; otlp_next(&resource, OTLP_RESOURCE_ATTRIBUTES, &pair);) {
        OtlpAttribute attribute = otlp_resource_attribute(&self->dictionary, pair);
        if (text_is(attribute.key, "process.executable.name"))
            program = attribute.value;
        if (!is_of_one_process(attribute.key) ||
            (keeps_pid && text_is(attribute.key, "process.pid")))
            sent_labels_add(labels, attribute.key, attribute.value);
    }
    sent_labels_finish(labels, program);
    return labels;
}

/* For a profile with no time of its own. 0 if its samples have none either. */
static uint64_t earliest_sample(Cursor profile) {
    uint64_t earliest = 0;
    for (Cursor sample; otlp_next(&profile, OTLP_SAMPLES, &sample);) {
        OtlpNumbers times = {sample, OTLP_SAMPLE_TIMES, .is_fixed64 = true};
        for (uint64_t time = 0; otlp_next_number(&times, &time);)
            earliest = time && (!earliest || time < earliest) ? time : earliest;
    }
    return earliest;
}

static uint64_t type_of(Cursor profile, unsigned field) {
    Cursor type = otlp_bytes(profile, field);
    return pair_key((uint32_t)wire_number(type, OTLP_TYPE_NAME),
                    (uint32_t)wire_number(type, OTLP_TYPE_UNIT));
}

/* A level is added over series, and a snapshot lasts until its series' next one. So each process
 * must be a series. */
static bool is_level(Export *self, Cursor profile) {
    Text type =
        otlp_string(&self->dictionary, otlp_bytes(profile, OTLP_SAMPLE_TYPE), OTLP_TYPE_NAME);
    g_autofree char *name = g_strndup(type.at, text_size(type));
    return event_is_level(name);
}

static void add_profile(Export *self, Cursor resource, Cursor profile) {
    g_autoptr(json_t) labels = read_labels(self, resource, is_level(self, profile));
    g_autofree char *text = json_dumps(labels, JSON_COMPACT | JSON_SORT_KEYS);
    Hash128 of_labels = hash_bytes_128(text, strlen(text));
    uint64_t time = otlp_fixed64(profile, OTLP_TIME);
    SliceHead head = {labels,
                      (int64_t)((time ? time : earliest_sample(profile)) / NANOSECONDS_PER_MS),
                      (int64_t)(wire_number(profile, OTLP_DURATION) / NANOSECONDS_PER_MS),
                      self->dictionary_digest};
    Cursor id = otlp_bytes(profile, OTLP_PROFILE_ID);
    while (!head.start && cursor_left(&id))
        head.has_id |= cursor_u8(&id) != 0;
    const uint64_t parts[] = {of_labels.low,
                              of_labels.high,
                              (uint64_t)head.start,
                              (uint64_t)head.length,
                              head.has_id,
                              type_of(profile, OTLP_SAMPLE_TYPE),
                              type_of(profile, OTLP_PERIOD_TYPE),
                              wire_number(profile, OTLP_PERIOD)};
    Hash128 key = hash_bytes_128(parts, sizeof parts);
    uint32_t index =
        index_map_intern(&self->group_index, key.low, (uint32_t)key.high, self->groups.count);
    if (index == self->groups.count) {
        json_incref(labels);
        vec_push(&self->groups, (Group){head});
    }
    Group *group = &self->groups.at[index];
    group->head.digest = digest_add(group->head.digest, resource.at, cursor_left(&resource));
    group->head.digest = digest_add(group->head.digest, profile.at, cursor_left(&profile));
    vec_push(&group->profiles, profile);
}

static bool is_blank_profile(Cursor profile) {
    Cursor sample;
    return !type_of(profile, OTLP_SAMPLE_TYPE) && !otlp_next(&profile, OTLP_SAMPLES, &sample);
}

static void add_resource(Export *self, Cursor message) {
    Cursor resource = otlp_bytes(message, OTLP_RESOURCE);
    for (Cursor scope; otlp_next(&message, OTLP_SCOPE_PROFILES, &scope);)
        for (Cursor profile; otlp_next(&scope, OTLP_PROFILES, &profile);)
            if (!is_blank_profile(profile))
                add_profile(self, resource, profile);
}

static bool read_request(const Envelope *envelope, Cursor request, GError **error) {
    Cursor dictionary = otlp_bytes(request, OTLP_DICTIONARY);
    g_auto(Export) self = {otlp_dictionary_read(request),
                           digest_add(0, dictionary.at, cursor_left(&dictionary))};
    for (Cursor resource; otlp_next(&request, OTLP_RESOURCE_PROFILES, &resource);)
        add_resource(&self, resource);
    for (uint32_t i = 0; i < self.groups.count; i++) {
        const Group *group = &self.groups.at[i];
        g_autoptr(Profile) profile = otlp_samples_read(
            &self.dictionary, group->profiles.at, group->profiles.count, envelope->options, error);
        if (!profile)
            return false;
        envelope->slices.take(envelope->slices.context, &group->head, profile);
    }
    return otlp_check_indices(&self.dictionary, error);
}

bool otlp_push_read(const Envelope *envelope, GError **error) {
    Unpacking unpacking = push_unpacking(envelope);
    g_autoptr(GBytes) body = push_body_read(envelope, &unpacking, error);
    if (!body)
        return false;
    g_autoptr(GBytes) wire = json_is_true(json_object_get(envelope->request, "is_json"))
                                 ? proto_from_json(&otlp_schema, cursor_of_bytes(body), error)
                                 : g_bytes_ref(body);
    return wire && proto_check(&otlp_schema, cursor_of_bytes(wire), error) &&
           read_request(envelope, cursor_of_bytes(wire), error);
}
