#include "server/ingest/ingest.h"

#include "decoder/base/error.h"
#include "server/base/quota.h"

/* Pipes may be idle for an hour, so they are counted apart from uploads of known length. */
enum {
    MAX_UPLOADS = 256,
    RESERVED_UPLOADS = 64,
};

struct Ingest {
    DecodeContext decoding;
    uint64_t max_upload;
    PushLimits push_limits;
    PushSenders *push_senders;
    void (*listener)(void *context);
    void *listener_context;

    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    GPtrArray *uploads; /* of InFlight */
    Quota files, pipes;
    bool draining;
};

Ingest *ingest_new(Store *store, IngestSettings settings) {
    Ingest *ingest = g_new(Ingest, 1);
    *ingest = (Ingest){
        .decoding = {.store = store,
                     .limits = settings.worker,
                     .local_files = settings.local_files},
        .max_upload = settings.max_upload,
        .push_limits = settings.push,
        /* With two, a sender's other pushes pass one that is slow. */
        .push_senders = push_senders_new(settings.push.max_rate, MAX(settings.workers, 2)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .one_ended = PTHREAD_COND_INITIALIZER,
        .uploads = g_ptr_array_new(),
    };
    quota_init(&ingest->files, MAX_UPLOADS, RESERVED_UPLOADS);
    quota_init(&ingest->pipes, MAX_UPLOADS, RESERVED_UPLOADS);
    slots_init(&ingest->decoding.slots, settings.workers);
    store_limit_disk(store, settings.max_disk);
    return ingest;
}

void ingest_free(Ingest *ingest) {
    g_ptr_array_unref(ingest->uploads);
    quota_clear(&ingest->files);
    quota_clear(&ingest->pipes);
    push_senders_free(ingest->push_senders);
    g_free(ingest);
}

DecodeContext *ingest_decode_context(Ingest *ingest) {
    return &ingest->decoding;
}

const PushLimits *ingest_push_limits(const Ingest *ingest) {
    return &ingest->push_limits;
}

PushSenders *ingest_push_senders(Ingest *ingest) {
    return ingest->push_senders;
}

void ingest_on_upload_end(Ingest *ingest, void (*listener)(void *context), void *context) {
    ingest->listener = listener;
    ingest->listener_context = context;
}

json_t *ingest_list(Ingest *ingest) {
    json_t *list = json_array();
    pthread_mutex_lock(&ingest->lock);
    for (unsigned i = 0; i < ingest->uploads->len; i++) {
        InFlight *upload = ingest->uploads->pdata[i];
        if (upload->is_push)
            continue;
        Progress progress = feed_progress(&upload->feed);
        json_array_append_new(list, json_pack("{ss so so}", "name", upload->name, "bytes",
                                              count_to_json(progress.bytes), "samples",
                                              count_to_json(progress.samples)));
    }
    pthread_mutex_unlock(&ingest->lock);
    return list;
}

void ingest_drain(Ingest *ingest, unsigned seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    pthread_mutex_lock(&ingest->lock);
    ingest->draining = true;
    while (ingest->uploads->len && pthread_cond_clockwait(&ingest->one_ended, &ingest->lock,
                                                          CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&ingest->lock);
}

void ingest_cancel_all(Ingest *ingest) {
    pthread_mutex_lock(&ingest->lock);
    for (unsigned i = 0; i < ingest->uploads->len; i++)
        feed_cancel(&((InFlight *)ingest->uploads->pdata[i])->feed);
    pthread_mutex_unlock(&ingest->lock);
}

bool ingest_cancel(Ingest *ingest, const char *client, const char *key, GError **error) {
    bool found = false, too_late = false;
    pthread_mutex_lock(&ingest->lock);
    for (unsigned i = 0; i < ingest->uploads->len; i++) {
        InFlight *upload = ingest->uploads->pdata[i];
        if (g_strcmp0(upload->key, key) != 0 || !g_str_equal(upload->client, client))
            continue;
        found = true;
        too_late |= upload->storing;
        upload->cancelled = !upload->storing;
        if (upload->cancelled)
            feed_cancel(&upload->feed);
    }
    pthread_mutex_unlock(&ingest->lock);
    if (!found)
        return fail(error, ERROR_NOT_FOUND, "no upload of yours with that key is in flight");
    return !too_late || fail(error, ERROR_CONFLICT, "the upload is already being stored");
}

static bool fail_cancelled(GError **error) {
    return fail(error, ERROR_CANCELLED, "the upload was cancelled, and nothing is stored");
}

bool ingest_check_wanted(Ingest *ingest, const InFlight *upload, GError **error) {
    pthread_mutex_lock(&ingest->lock);
    bool cancelled = upload->cancelled;
    pthread_mutex_unlock(&ingest->lock);
    return !cancelled || fail_cancelled(error);
}

bool ingest_begin_storing(Ingest *ingest, InFlight *upload, GError **error) {
    pthread_mutex_lock(&ingest->lock);
    bool storing = upload->storing = !upload->cancelled;
    pthread_mutex_unlock(&ingest->lock);
    return storing || fail_cancelled(error);
}

static Quota *quota_of(Ingest *ingest, const InFlight *upload) {
    return upload->is_pipe ? &ingest->pipes : &ingest->files;
}

bool ingest_admit(Ingest *ingest, InFlight *upload, GError **error) {
    pthread_mutex_lock(&ingest->lock);
    bool draining = ingest->draining,
         admitted =
             !draining && (upload->is_push || quota_take(quota_of(ingest, upload), upload->client));
    if (admitted)
        g_ptr_array_add(ingest->uploads, upload);
    pthread_mutex_unlock(&ingest->lock);
    if (draining)
        return fail(error, ERROR_BUSY, "the server is stopping; send the upload again");
    return admitted || fail(error, ERROR_BUSY,
                            "%d uploads %s are in flight, which is the limit; try again shortly",
                            MAX_UPLOADS, upload->is_pipe ? "from pipes" : "of files");
}

void ingest_forget(Ingest *ingest, InFlight *upload) {
    if (ingest->listener && !upload->is_push)
        ingest->listener(ingest->listener_context);
    pthread_mutex_lock(&ingest->lock);
    if (g_ptr_array_remove(ingest->uploads, upload) && !upload->is_push)
        quota_release(quota_of(ingest, upload), upload->client);
    pthread_cond_broadcast(&ingest->one_ended);
    pthread_mutex_unlock(&ingest->lock);
}

bool ingest_check_size(const Ingest *ingest, uint64_t size, GError **error) {
    if (size <= ingest->max_upload)
        return true;
    g_autofree char *limit = g_format_size_full(ingest->max_upload, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_TOO_LARGE,
                "the upload is larger than %s (--max-upload); `perf record -z` makes smaller files",
                limit);
}
