#include "decoder/push/pusher.h"

#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "decoder/push/body.h"
#include "decoder/push/proto_schema.h"
#include "decoder/push/pusher_format.h"
#include "decoder/push/sent_labels.h"
#include "decoder/push/sent_profile.h"
#include "decoder/push/slice_events.h"

static const ProtoField label_fields[] = {
    {"name", PUSH_LABEL_NAME, PROTO_STRING}, {"value", PUSH_LABEL_VALUE, PROTO_STRING}, {0}};
static const ProtoField sample_fields[] = {
    {"rawProfile", PUSH_SAMPLE_PROFILE, PROTO_BYTES}, {"ID", PUSH_SAMPLE_ID, PROTO_STRING}, {0}};
static const ProtoField series_fields[] = {
    {"labels", PUSH_SERIES_LABEL, PROTO_MESSAGE, true, label_fields},
    {"samples", PUSH_SERIES_SAMPLE, PROTO_MESSAGE, true, sample_fields},
    {0}};
static const ProtoField request_fields[] = {
    {"series", PUSH_SERIES, PROTO_MESSAGE, true, series_fields}, {0}};
static const ProtoSchema schema = {"PushRequest", request_fields};

typedef struct {
    const Envelope *envelope;
    Unpacking unpacking;
    uint32_t profiles; /* so far */
} Pusher;

/* What a series' labels say. */
typedef struct {
    json_t *labels;
    Text kind;       /* __name__ */
    Text delta;      /* __delta__: whether the receiver is to compute differences */
    uint64_t digest; /* of all of them, with those that are not stored */
} SentSeries;

static bool refuse_damage(GError **error) {
    return fail(error, ERROR_MALFORMED, "the PushRequest is cut short or damaged");
}

/* Finds the next field of this number, which must hold bytes. Otherwise it fails `message`. */
static bool next_bytes(Cursor *message, uint64_t number, Cursor *bytes) {
    for (Field field; wire_next(message, &field);) {
        if (!field.number || (field.number == number && field.type != WIRE_BYTES)) {
            cursor_fail(message);
        } else if (field.number == number) {
            *bytes = field.bytes;
            return true;
        }
    }
    return false;
}

/* An absent field is empty. False if the message is damaged. */
static bool read_text(Cursor message, uint64_t number, Text *text) {
    *text = text_of("");
    for (Cursor bytes; next_bytes(&message, number, &bytes);)
        *text = (Text){(const char *)bytes.at, (const char *)bytes.end};
    return !message.failed;
}

static bool read_labels(Cursor message, SentSeries *series) {
    for (Cursor label; next_bytes(&message, PUSH_SERIES_LABEL, &label);) {
        Text key, value;
        if (!read_text(label, PUSH_LABEL_NAME, &key) || !read_text(label, PUSH_LABEL_VALUE, &value))
            return false;
        if (text_is(key, "__name__"))
            series->kind = value;
        if (text_is(key, "__delta__"))
            series->delta = value;
        series->digest += digest_add(0, label.at, cursor_left(&label)); /* in any order */
        sent_labels_add(series->labels, key, value);
    }
    sent_labels_finish(series->labels, text_of(""));
    return !message.failed;
}

/* Alloy computes differences, and says so with __delta__=false. The Python SDK's allocations are
 * differences too, and have only their duration to show it. */
static SliceEventHints hints_of(const SentSeries *series, const Profile *profile) {
    Text kind = series->kind;
    bool is_difference = text_drop_prefix(&kind, "godeltaprof_") || text_is(series->delta, "false");
    SliceEventHints hints = {
        .is_cumulative = !is_difference &&
                         (text_is(series->delta, "true") || sent_profile_is_snapshot(profile))};
    if (text_is(kind, "mutex"))
        hints.lock_kind = "mutex";
    if (text_is(kind, "block"))
        hints.lock_kind = "block";
    return hints;
}

static bool read_sample(Pusher *self, const SentSeries *series, Cursor sample, GError **error) {
    Text sent, id;
    if (!read_text(sample, PUSH_SAMPLE_PROFILE, &sent) || !read_text(sample, PUSH_SAMPLE_ID, &id))
        return refuse_damage(error);
    g_autoptr(GBytes) plain =
        push_part_read(cursor_over(sent.at, text_size(sent), false), &self->unpacking, error);
    if (!plain)
        return false;
    DecodeOptions options = *self->envelope->options;
    options.format = "pprof";
    Cursor bytes = cursor_of_bytes(plain);
    g_autoptr(Profile) profile = sent_profile_decode_bytes(bytes, options, error);
    if (!profile)
        return false;
    SliceEventHints hints = hints_of(series, profile);
    if (!slice_events_prepare(profile, &hints, error))
        return false;
    SliceHead head = sent_profile_head(profile);
    head.labels = series->labels;
    head.has_id = text_size(id) && !head.start;
    uint64_t identity = text_size(id) ? digest_add(series->digest, id.at, text_size(id))
                                      : series->digest + self->profiles;
    head.digest = digest_add(identity, bytes.at, cursor_left(&bytes));
    self->envelope->slices.take(self->envelope->slices.context, &head, profile);
    return true;
}

static bool read_series(Pusher *self, Cursor message, GError **error) {
    g_autoptr(json_t) labels = json_object();
    SentSeries series = {labels, text_of(""), text_of("")};
    if (!read_labels(message, &series))
        return refuse_damage(error);
    for (Cursor sample; next_bytes(&message, PUSH_SERIES_SAMPLE, &sample);) {
        self->profiles++;
        if (!read_sample(self, &series, sample, error)) {
            g_prefix_error(error, "profile %u of the PushRequest: ", self->profiles);
            return false;
        }
    }
    return !message.failed || refuse_damage(error);
}

bool pusher_push_read(const Envelope *envelope, GError **error) {
    Pusher self = {envelope, push_unpacking(envelope)};
    g_autoptr(GBytes) body = push_body_read(envelope, &self.unpacking, error);
    if (!body)
        return false;
    g_autoptr(GBytes) wire = json_is_true(json_object_get(envelope->request, "is_json"))
                                 ? proto_from_json(&schema, cursor_of_bytes(body), error)
                                 : g_bytes_ref(body);
    if (!wire)
        return false;
    Cursor request = cursor_of_bytes(wire);
    for (Cursor series; next_bytes(&request, PUSH_SERIES, &series);)
        if (!read_series(&self, series, error))
            return false;
    return !request.failed || refuse_damage(error);
}
