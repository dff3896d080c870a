#include "server/ingest/ingest.h"

#include "decoder/base/error.h"
#include "server/base/quota.h"
#include "server/jobs/compressor.h"
#include "server/jobs/fetcher.h"
#include "server/jobs/refresher.h"

/* Pipes may be idle for an hour, so they are counted apart from uploads of known length. */
enum {
    MAX_UPLOADS = 256,
    RESERVED_UPLOADS = 64,
};

struct Ingest {
    DecodeContext workshop;
    uint64_t max_upload;
    Refresher refresher;
    Fetcher fetcher;
    Compressor compressor;
    Housekeeper housekeeper;

    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    GPtrArray *uploads; /* of InFlight */
    Quota files, pipes;
    bool draining;
};

Ingest *ingest_new(Store *store, IngestSettings settings) {
    Ingest *ingest = g_new(Ingest, 1);
    *ingest = (Ingest){
        .workshop = {.store = store,
                     .limits = settings.worker,
                     .local_files = settings.local_files,
                     .indexer = indexer_start(store, settings.worker)},
        .max_upload = settings.max_upload,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .one_ended = PTHREAD_COND_INITIALIZER,
        .uploads = g_ptr_array_new(),
    };
    quota_init(&ingest->files, MAX_UPLOADS, RESERVED_UPLOADS);
    quota_init(&ingest->pipes, MAX_UPLOADS, RESERVED_UPLOADS);
    slots_init(&ingest->workshop.slots, settings.workers);
    store_limit_disk(store, settings.max_disk);
    compressor_start(&ingest->compressor, &ingest->workshop);
    housekeeper_start(&ingest->housekeeper, store, settings.retention);
    /* Each wakes the other, and the lock keeps a fetch from being admitted until both exist. */
    pthread_mutex_lock(&ingest->lock);
    fetcher_start(&ingest->fetcher, ingest, store, settings.debuginfod_servers);
    refresher_start(&ingest->refresher, &ingest->workshop, &ingest->fetcher.chore);
    pthread_mutex_unlock(&ingest->lock);
    return ingest;
}

static void stop_jobs(Ingest *ingest) {
    job_thread_stop(&ingest->fetcher.chore);
    job_thread_stop(&ingest->compressor.chore);
    job_thread_stop(&ingest->housekeeper.chore);
}

void ingest_free(Ingest *ingest) {
    stop_jobs(ingest);
    refresher_stop(&ingest->refresher);
    fetcher_join(&ingest->fetcher);
    job_thread_join(&ingest->compressor.chore);
    job_thread_join(&ingest->housekeeper.chore);
    indexer_free(ingest->workshop.indexer);
    g_ptr_array_unref(ingest->uploads);
    quota_clear(&ingest->files);
    quota_clear(&ingest->pipes);
    g_free(ingest);
}

DecodeContext *ingest_decode_context(Ingest *ingest) {
    return &ingest->workshop;
}

void ingest_wake(Ingest *ingest) {
    job_thread_wake(&ingest->refresher.chore);
    job_thread_wake(&ingest->fetcher.chore);
    job_thread_wake(&ingest->compressor.chore);
    job_thread_wake(&ingest->housekeeper.chore);
}

json_t *ingest_list(Ingest *ingest) {
    json_t *list = json_array();
    pthread_mutex_lock(&ingest->lock);
    for (unsigned i = 0; i < ingest->uploads->len; i++) {
        InFlight *upload = ingest->uploads->pdata[i];
        Progress progress = feed_progress(&upload->feed);
        json_array_append_new(list, json_pack("{ss so so}", "name", upload->name, "bytes",
                                              count_to_json(progress.bytes), "samples",
                                              count_to_json(progress.samples)));
    }
    pthread_mutex_unlock(&ingest->lock);
    return list;
}

void ingest_drain(Ingest *ingest, unsigned seconds) {
    stop_jobs(ingest);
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
         admitted = !draining && quota_take(quota_of(ingest, upload), upload->client);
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
    pthread_mutex_lock(&ingest->lock);
    if (g_ptr_array_remove(ingest->uploads, upload))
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
