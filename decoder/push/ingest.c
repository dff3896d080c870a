#include "decoder/push/ingest.h"

#include "decoder/base/error.h"
#include "decoder/formats/jfr/reader.h"
#include "decoder/formats/pprof/reader.h"
#include "decoder/push/body.h"
#include "decoder/push/ingest_text.h"
#include "decoder/push/multipart.h"
#include "decoder/push/sent_labels.h"
#include "decoder/push/sent_profile.h"

enum {
    PART_PROFILE,
    PART_JFR,
    PART_CONFIG,
    PART_LABELS,
    PART_COUNT
};

static const char *const part_names[PART_COUNT] = {"profile", "jfr", "sample_type_config",
                                                   "labels"};

/* Each is decompressed, or NULL. A body that is no form is the profile. */
typedef struct {
    GBytes *of[PART_COUNT];
} Parts;

static void parts_clear(Parts *parts) {
    for (size_t i = 0; i < PART_COUNT; i++)
        g_clear_pointer(&parts->of[i], g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static bool read_form(Cursor body, const char *type, Unpacking *unpacking, Parts *parts,
                      GError **error) {
    Cursor sent[PART_COUNT];
    if (!multipart_read(body, type, part_names, sent, PART_COUNT, error))
        return false;
    if (!sent[PART_PROFILE].at == !sent[PART_JFR].at)
        return fail(error, ERROR_MALFORMED,
                    "the form must have one part called \"profile\" or \"jfr\"");
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!sent[i].at)
            continue;
        GBytes **part = &parts->of[i == PART_JFR ? PART_PROFILE : i];
        *part = push_part_read(sent[i], unpacking, error);
        if (!*part)
            return false;
    }
    return true;
}

/* Also settles the query's format, if that is absent. */
static bool read_parts(const Envelope *envelope, IngestQuery *query, Parts *parts, GError **error) {
    const char *type = push_parameter(envelope, "content_type");
    Unpacking unpacking = push_unpacking(envelope);
    g_autoptr(GBytes) body = push_body_read(envelope, &unpacking, error);
    if (!body)
        return false;
    if (!is_multipart(type))
        parts->of[PART_PROFILE] = g_steal_pointer(&body);
    else if (!read_form(cursor_of_bytes(body), type, &unpacking, parts, error))
        return false;
    Cursor profile = cursor_of_bytes(parts->of[PART_PROFILE]);
    if (query->format)
        return true;
    if (jfr_recognise(profile))
        query->format = "jfr";
    else
        query->format = is_multipart(type) || pprof_recognise(profile) ? "pprof" : "folded";
    return true;
}

/* The config maps each sample type to what the SDK knows of it. It says so if one is cumulative. */
static bool apply_config(Cursor text, Profile *profile, SliceEventHints *hints, GError **error) {
    g_autoptr(json_t) config = json_loadb((const char *)text.at, cursor_left(&text), 0, NULL);
    if (!json_is_object(config))
        return fail(error, ERROR_MALFORMED, "sample_type_config is not a JSON object");
    hints->is_cumulative = false;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.at[i];
        json_t *type = json_object_get(config, profile_text(profile, event->recorded_name));
        const char *shown = json_string_value(json_object_get(type, "display-name"));
        if (shown && g_str_has_prefix(shown, "mutex_"))
            hints->lock_kind = "mutex";
        if (shown && g_str_has_prefix(shown, "block_"))
            hints->lock_kind = "block";
        hints->is_cumulative |= json_is_true(json_object_get(type, "cumulative"));
        event->is_level |=
            g_strcmp0(json_string_value(json_object_get(type, "aggregation")), "average") == 0;
    }
    return true;
}

static Profile *decode_parts(const Parts *parts, IngestQuery *query, DecodeOptions options,
                             SliceEventHints *hints, GError **error) {
    Cursor bytes = cursor_of_bytes(parts->of[PART_PROFILE]);
    if (g_str_equal(query->format, "folded") || g_str_equal(query->format, "lines"))
        return ingest_text_decode(bytes, query, options, hints, error);
    options.format = query->format;
    if (parts->of[PART_LABELS])
        options.jfr_labels = cursor_of_bytes(parts->of[PART_LABELS]);
    g_autoptr(Profile) profile = sent_profile_decode_bytes(bytes, options, error);
    if (!profile)
        return NULL;
    /* The Java SDK's aggregationType describes only one of its recording's events. */
    bool is_level =
        query->is_average && profile->events.count == 1 && !g_str_equal(query->format, "jfr");
    *hints = (SliceEventHints){"cpu", query->period, .is_level = is_level,
                               .is_cumulative = sent_profile_is_snapshot(profile)};
    GBytes *config = parts->of[PART_CONFIG];
    return !config || apply_config(cursor_of_bytes(config), profile, hints, error)
               ? g_steal_pointer(&profile)
               : NULL;
}

/* The query's times come first: a snapshot's own is the end of its span. When the Go SDK is
 * flushed, it rounds `until` down, even to before `from`. */
static SliceHead head_of_slice(const IngestQuery *query, const Profile *profile) {
    SliceHead head = sent_profile_head(profile);
    head.labels = query->labels;
    if (query->from && query->until > query->from)
        head.length = query->until - query->from;
    if (query->from || query->until)
        head.start = query->from ? query->from : query->until - head.length;
    return head;
}

/* The name holds the process's __session_id__. A form's boundary changes when it is sent again. */
static uint64_t digest_of(const Envelope *envelope, const Parts *parts) {
    static const char *const keys[] = {"name", "units", "aggregationType"};
    uint64_t digest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = push_parameter(envelope, keys[i]);
        digest = digest_add(digest, value, strlen(value));
    }
    for (size_t i = 0; i < PART_COUNT; i++)
        if (parts->of[i])
            digest = digest_add(digest, g_bytes_get_data(parts->of[i], NULL),
                                g_bytes_get_size(parts->of[i]));
    return digest;
}

bool ingest_push_read(const Envelope *envelope, GError **error) {
    g_auto(IngestQuery) query = {0};
    g_auto(Parts) parts = {0};
    if (!ingest_query_read(envelope, &query, error) || !read_parts(envelope, &query, &parts, error))
        return false;
    SliceEventHints hints = {0};
    g_autoptr(Profile) profile = decode_parts(&parts, &query, *envelope->options, &hints, error);
    if (!profile || !slice_events_prepare(profile, &hints, error))
        return false;
    sent_labels_finish(query.labels, query.application);
    SliceHead head = head_of_slice(&query, profile);
    head.digest = digest_of(envelope, &parts);
    envelope->slices.take(envelope->slices.context, &head, profile);
    return true;
}
