#include "server/ingest/push.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/hash.h"
#include "server/base/label_rules.h"
#include "server/worker/slice_message.h"
#include "storage/catalog/profiles.h"
#include "storage/series/label_set.h"

#define UNNAMED_SERVICE "unknown"

struct SeriesPush {
    Ingest *ingest;
    SeriesPushOptions options;
    char *format;
    InFlight flight;
    Spool *spool;
    Vec(Slice) slices;
};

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
    if (!ingest_check_size(ingest, options->size, error) ||
        !ingest_admit(ingest, &self->flight, error) ||
        !(self->spool = spool_create(ingest_decode_context(ingest)->store, options->size, error)))
        g_clear_pointer(&self, series_push_free);
    return self;
}

bool series_push_append(SeriesPush *self, const void *data, size_t size, GError **error) {
    if (!ingest_check_size(self->ingest, spool_size(self->spool) + size, error) ||
        !spool_append(self->spool, data, size, error))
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

static bool add_slice(SeriesPush *self, const SliceHead *head, GBytes *packed, GError **error) {
    g_autoptr(GHashTable) labels = labels_of(self, head->labels, error);
    if (!labels)
        return false;
    int64_t length = self->options.length ? self->options.length : head->length;
    int64_t start = self->options.start ? self->options.start : head->start;
    bool has_id = head->has_id && !start;
    if (!start) /* it has just ended */
        start = g_get_real_time() / 1000 - CLAMP(length, 0, MAX_SLICE_LENGTH);
    uint32_t index = vec_push(&self->slices, (Slice){0});
    Slice *slice = &self->slices.at[index];
    if (!slice_init(slice, labels, start, length, packed, error))
        return false;
    slice->digest = head->digest ? head->digest : spool_checksum(self->spool) + index;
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
}

bool series_push_finish(SeriesPush *self, SeriesLog *log, PushOutcome *outcome, GError **error) {
    feed_end(&self->flight.feed, false);
    g_auto(Fd) body = spool_open_reader(self->spool, error);
    g_auto(Decoded) decoded = {0};
    DecodeTask task = {
        .decoding = ingest_decode_context(self->ingest),
        .kind = WORK_PUSH,
        .input = body,
        .feed = &self->flight.feed,
        .format = self->format,
        .event = self->options.event,
        .push = &(PushTask){self->options.request, take_slice, forget_slices, self},
    };
    if (body < 0 || !supervise_decode(&task, &decoded, error))
        return false;
    *outcome = (PushOutcome){self->slices.at, self->slices.count};
    return series_log_append(log, outcome->slices, outcome->count, &outcome->outcomes, error);
}

void series_push_free(SeriesPush *self) {
    forget_slices(self);
    vec_clear(&self->slices);
    g_clear_pointer(&self->spool, spool_free);
    ingest_forget(self->ingest, &self->flight);
    json_decref(self->options.request);
    g_clear_pointer(&self->options.labels, g_hash_table_unref);
    g_free(self->flight.client);
    g_free(self->format);
    g_free(self);
}
