#include "server/ingest/ingest.h"

#include "decoder/base/error.h"
#include "server/ingest/compressor.h"
#include "server/ingest/fetcher.h"
#include "server/ingest/refresher.h"

enum {
    MAX_UPLOADS = 256
};

struct Ingest {
    Workshop workshop;
    uint64_t max_upload;
    Refresher refresher;
    Fetcher fetcher;
    Compressor compressor;
    Housekeeper housekeeper;

    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    GPtrArray *uploads; /* of InFlight */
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

static void stop_chores(Ingest *ingest) {
    chore_stop(&ingest->fetcher.chore);
    chore_stop(&ingest->compressor.chore);
    chore_stop(&ingest->housekeeper.chore);
}

void ingest_free(Ingest *ingest) {
    stop_chores(ingest);
    refresher_stop(&ingest->refresher);
    fetcher_join(&ingest->fetcher);
    chore_join(&ingest->compressor.chore);
    chore_join(&ingest->housekeeper.chore);
    indexer_free(ingest->workshop.indexer);
    g_ptr_array_unref(ingest->uploads);
    g_free(ingest);
}

Workshop *ingest_workshop(Ingest *ingest) {
    return &ingest->workshop;
}

void ingest_wake(Ingest *ingest) {
    chore_wake(&ingest->refresher.chore);
    chore_wake(&ingest->fetcher.chore);
    chore_wake(&ingest->compressor.chore);
    chore_wake(&ingest->housekeeper.chore);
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
    stop_chores(ingest);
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

bool ingest_admit(Ingest *ingest, InFlight *upload, GError **error) {
    pthread_mutex_lock(&ingest->lock);
    bool draining = ingest->draining, admitted = !draining && ingest->uploads->len < MAX_UPLOADS;
    if (admitted)
        g_ptr_array_add(ingest->uploads, upload);
    pthread_mutex_unlock(&ingest->lock);
    if (draining)
        return fail(error, ERROR_BUSY, "the server is stopping; send the upload again");
    return admitted ||
           fail(error, ERROR_BUSY,
                "%d uploads are in flight, which is the limit; try again shortly", MAX_UPLOADS);
}

void ingest_forget(Ingest *ingest, InFlight *upload) {
    pthread_mutex_lock(&ingest->lock);
    g_ptr_array_remove(ingest->uploads, upload);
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
