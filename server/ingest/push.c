#include "server/ingest/push.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/hash.h"
#include "decoder/input/unpacking.h"
#include "decoder/model/compress.h"
#include "server/base/label_rules.h"
#include "server/ingest/push_spool.h"
#include "server/worker/slice_message.h"
#include "storage/catalog/profiles.h"
#include "storage/series/label_set.h"

#define UNNAMED_SERVICE "unknown"

#define FURTHEST_AHEAD DAY_MS /* which allows for a clock in the wrong time zone */

enum {
    MAX_SLICES = 10000,
    MAX_PACKED_MIB = 128 /* of all slices, before compression */
};

struct SeriesPush {
    Ingest *ingest;
    SeriesPushOptions options;
    char *format;
    InFlight flight;
    PushSender *sender;
    PushSpool *spool;
    Vec(Slice) slices;
    uint64_t packed_bytes;
};

static bool check_size(const SeriesPush *self, uint64_t size, GError **error) {
    uint64_t most = ingest_push_limits(self->ingest)->max_body;
    if (size <= most)
        return true;
    g_autofree char *limit = g_format_size_full(most, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_TOO_LARGE,
                "the push is larger than %s (--max-push); push more often, or upload it as a "
                "profile",
                limit);
}

SeriesPush *series_push_begin(Ingest *ingest, const SeriesPushOptions *options, GError **error) {
    SeriesPush *self = g_new(SeriesPush, 1);
    *self = (SeriesPush){ingest,
                         *options,
                         g_strdup(options->format),
                         {.client = g_strdup(options->client), .is_push = true}};
    json_incref(options->request);
    if (options->labels)
        g_hash_table_ref(options->labels);
    feed_init(&self->flight.feed);
    if (!check_size(self, options->size, error) ||
        !(self->sender = push_sender_admit(ingest_push_senders(ingest), options->client, error)) ||
        !ingest_admit(ingest, &self->flight, error) ||
        !(self->spool = push_spool_new(ingest_decode_context(ingest)->store, options->size, error)))
        g_clear_pointer(&self, series_push_free);
    return self;
}

bool series_push_append(SeriesPush *self, const void *data, size_t size, GError **error) {
    if (!check_size(self, push_spool_size(self->spool) + size, error) ||
        !push_spool_append(self->spool, data, size, error))
        return false;
    feed_grow(&self->flight.feed, size);
    return true;
}

/* The result borrows its strings. */
static GHashTable *labels_of(const SeriesPush *self, json_t *sent, GError **error) {
    g_autoptr(GHashTable) labels = g_hash_table_new(hash_string, g_str_equal);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(sent, key, value) {
        const char *text = json_is_string(value) ? json_string_value(value) : "";
        if (!check_label(key, text, error))
            return NULL;
        g_hash_table_insert(labels, (char *)key, (char *)text);
    }
    GHashTableIter given;
    if (self->options.labels) {
        g_hash_table_iter_init(&given, self->options.labels);
        for (gpointer name, text; g_hash_table_iter_next(&given, &name, &text);)
            g_hash_table_insert(labels, name, text);
    }
    const char *service = g_hash_table_lookup(labels, SERVICE_LABEL);
    if (!service || !*service)
        g_hash_table_insert(labels, SERVICE_LABEL, UNNAMED_SERVICE);
    if (g_hash_table_size(labels) <= MAX_LABELS)
        return g_steal_pointer(&labels);
    error_set(error, ERROR_TOO_LARGE, "a series has at most %d labels", MAX_LABELS);
    return NULL;
}

static bool check_room(SeriesPush *self, GBytes *packed, GError **error) {
    if (self->slices.count == MAX_SLICES)
        return fail(error, ERROR_TOO_LARGE,
                    "the push holds more than %d profiles; send them in smaller batches",
                    MAX_SLICES);
    self->packed_bytes += MIN(blob_expanded_size(packed), UINT32_MAX);
    return self->packed_bytes <= MAX_PACKED_MIB << 20 ||
           fail(error, ERROR_TOO_LARGE,
                "the stacks and names in the push take more than %d MiB; send fewer profiles at "
                "once, or push more often",
                MAX_PACKED_MIB);
}

static bool add_slice(SeriesPush *self, const SliceHead *head, GBytes *packed, GError **error) {
    g_autoptr(GHashTable) labels = labels_of(self, head->labels, error);
    if (!labels || !check_room(self, packed, error))
        return false;
    int64_t length = self->options.length ? self->options.length : head->length;
    int64_t start = self->options.start ? self->options.start : head->start;
    bool has_id = head->has_id && !start;
    int64_t now = g_get_real_time() / 1000;
    if (!start) /* it has just ended */
        start = now - CLAMP(length, 0, MAX_SLICE_LENGTH);
    if (start > now + FURTHEST_AHEAD)
        return fail(error, ERROR_BAD_PARAMETER,
                    "the slice starts more than a day in the future; check the sender's clock, and "
                    "the unit of its times");
    uint32_t index = vec_push(&self->slices, (Slice){0});
    Slice *slice = &self->slices.at[index];
    if (!slice_init(slice, labels, start, length, packed, error))
        return false;
    /* The same file can be another slice, if the query gives it another event. */
    uint64_t event = slice->events.count ? g_str_hash(slice->events.at[0].name) : 0;
    slice->digest = head->digest ? head->digest : push_spool_checksum(self->spool) + index + event;
    slice->has_id = has_id;
    return true;
}

/* False without an error blames the worker. */
static bool take_slice(void *context, GBytes *message, GError **error) {
    SeriesPush *self = context;
    SliceHead head;
    g_autoptr(GBytes) packed = NULL;
    if (!slice_message_read(message, &head, &packed))
        return false;
    bool is_added = add_slice(self, &head, packed, error);
    json_decref(head.labels);
    return is_added;
}

static void forget_slices(void *context) {
    SeriesPush *self = context;
    while (self->slices.count)
        slice_clear(&self->slices.at[--self->slices.count]);
    self->packed_bytes = 0;
}

/* The decoder knows only the option that limits an upload's expansion. */
static void name_expansion_limit(GError *error) {
    GString *message = g_string_new(error->message);
    g_autofree char *own = g_strdup_printf("%d times --max-push", PUSH_EXPANSION);
    g_string_replace(message, EXPANSION_OPTION, own, 1);
    g_free(error->message);
    error->message = g_string_free(message, FALSE);
}

static bool decode_slices(SeriesPush *self, GError **error) {
    g_auto(Fd) body = push_spool_open(self->spool, error);
    g_auto(Decoded) decoded = {0};
    DecodeTask task = {
        .decoding = ingest_decode_context(self->ingest),
        .kind = WORK_PUSH,
        .input = body,
        .feed = &self->flight.feed,
        .format = self->format,
        .event = self->options.event,
        .push = &(PushTask){self->options.request, &ingest_push_limits(self->ingest)->worker,
                            take_slice, forget_slices, self},
    };
    return body >= 0 && supervise_decode(&task, &decoded, error);
}

bool series_push_finish(SeriesPush *self, SeriesLog *log, PushOutcome *outcome, GError **error) {
    feed_end(&self->flight.feed, false);
    GError *failure = NULL;
    push_sender_begin_decode(self->sender);
    bool is_decoded = decode_slices(self, &failure);
    push_sender_end_decode(self->sender);
    g_clear_pointer(&self->spool, push_spool_free);
    if (!is_decoded) {
        name_expansion_limit(failure);
        g_propagate_error(error, failure);
        return false;
    }
    *outcome = (PushOutcome){self->slices.at, self->slices.count};
    return series_log_append(log, outcome->slices, outcome->count, &outcome->outcomes, error);
}

void series_push_free(SeriesPush *push) {
    forget_slices(push);
    vec_clear(&push->slices);
    g_clear_pointer(&push->spool, push_spool_free);
    g_clear_pointer(&push->sender, push_sender_release);
    ingest_forget(push->ingest, &push->flight);
    json_decref(push->options.request);
    g_clear_pointer(&push->options.labels, g_hash_table_unref);
    g_free(push->flight.client);
    g_free(push->format);
    g_free(push);
}
