#include "server/ingest/upload.h"

#include <stdatomic.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    MAX_UPLOADS = 256
};

struct Ingest {
    Store *store;
    IngestSettings settings;
    Slots slots;

    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    GPtrArray *uploads;
    bool draining;
};

struct Upload {
    Ingest *ingest;
    char *name, *format;
    UploadOptions options; /* its strings are the two above */
    Spool *spool;
    int reader;
    Feed feed;

    /* The supervising thread owns its results until it is joined, or has set `failed`. */
    pthread_t supervisor;
    bool supervised;
    Decoded decoded;
    GError *error;
    atomic_bool failed;
};

Ingest *ingest_new(Store *store, IngestSettings settings) {
    Ingest *ingest = g_new(Ingest, 1);
    *ingest = (Ingest){store, settings, .lock = PTHREAD_MUTEX_INITIALIZER,
                       .one_ended = PTHREAD_COND_INITIALIZER, .uploads = g_ptr_array_new()};
    slots_init(&ingest->slots, settings.workers);
    return ingest;
}

void ingest_free(Ingest *ingest) {
    g_ptr_array_unref(ingest->uploads);
    g_free(ingest);
}

json_t *ingest_list(Ingest *ingest) {
    json_t *list = json_array();
    pthread_mutex_lock(&ingest->lock);
    for (unsigned i = 0; i < ingest->uploads->len; i++) {
        Upload *upload = ingest->uploads->pdata[i];
        Progress progress = feed_progress(&upload->feed);
        json_array_append_new(list, json_pack("{ss sI sI}", "name", upload->name, "bytes",
                                              (json_int_t)progress.bytes, "samples",
                                              (json_int_t)MIN(progress.samples, INT64_MAX)));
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
        feed_cancel(&((Upload *)ingest->uploads->pdata[i])->feed);
    pthread_mutex_unlock(&ingest->lock);
}

static bool admit(Upload *upload, GError **error) {
    Ingest *ingest = upload->ingest;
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

static bool check_size(const Ingest *ingest, uint64_t size, GError **error) {
    if (size <= ingest->settings.max_upload)
        return true;
    g_autofree char *limit =
        g_format_size_full(ingest->settings.max_upload, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_TOO_LARGE,
                "the upload is larger than %s (--max-upload); `perf record -z` makes smaller files",
                limit);
}

static void *supervise(void *data) {
    Upload *upload = data;
    Ingest *ingest = upload->ingest;
    DecodeTask task = {ingest->store,           &ingest->slots, ingest->settings.worker,
                       ingest->settings.finder, upload->reader, &upload->feed,
                       upload->format};
    upload->failed = !supervise_decode(&task, &upload->decoded, &upload->error);
    return NULL;
}

static bool start(Upload *upload, GError **error) {
    if (!admit(upload, error) || !(upload->spool = spool_create(upload->ingest->store, error)) ||
        (upload->reader = spool_open_reader(upload->spool, error)) < 0)
        return false;
    upload->supervised = pthread_create(&upload->supervisor, NULL, supervise, upload) == 0;
    return upload->supervised ||
           fail(error, ERROR_BUSY, "the server is out of threads; try again shortly");
}

Upload *upload_begin(Ingest *ingest, const UploadOptions *options, GError **error) {
    if (options->size != UNKNOWN_SIZE && !check_size(ingest, options->size, error))
        return NULL;
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){ingest, g_strdup(options->name), g_strdup(options->format), *options,
                       .reader = -1};
    upload->options.name = upload->name;
    upload->options.format = upload->format;
    g_hash_table_ref(options->labels);
    feed_init(&upload->feed);
    if (!start(upload, error))
        g_clear_pointer(&upload, upload_free);
    return upload;
}

static bool check_decode(const Upload *upload, GError **error) {
    if (!upload->failed)
        return true;
    g_propagate_error(error, g_error_copy(upload->error));
    return false;
}

bool upload_append(Upload *upload, const void *data, size_t size, GError **error) {
    if (!check_decode(upload, error) ||
        !check_size(upload->ingest, spool_size(upload->spool) + size, error) ||
        !spool_append(upload->spool, data, size, error))
        return false;
    feed_grow(&upload->feed, size);
    return true;
}

static void join_supervisor(Upload *upload) {
    if (upload->supervised)
        pthread_join(upload->supervisor, NULL);
    upload->supervised = false;
}

static bool complete_decode(Upload *upload, GError **error) {
    feed_end(&upload->feed);
    /* The disk works while the worker does. */
    if (!upload->options.drop_original && !upload->failed && !spool_sync(upload->spool, error))
        return false;
    join_supervisor(upload);
    return check_decode(upload, error);
}

static bool store(Upload *upload, ProfileId *id, GError **error) {
    const UploadOptions *options = &upload->options;
    NewProfile new = {options->name, options->time, options->labels, upload->spool,
                      !options->drop_original};
    if (new.time == UNKNOWN_TIME) {
        int64_t recorded = upload->decoded.profile->wall_time;
        g_autoptr(GDateTime) date = recorded > 0 ? g_date_time_new_from_unix_utc(recorded) : NULL;
        new.time = date ? recorded : g_get_real_time() / G_USEC_PER_SEC;
    }
    return store_add_profile(upload->ingest->store, &new, &upload->decoded, id, error);
}

bool upload_finish(Upload *upload, ProfileId *id, GError **error) {
    return complete_decode(upload, error) && store(upload, id, error);
}

bool upload_salvage(Upload *upload, ProfileId *id) {
    bool is_pipe = upload->options.size == UNKNOWN_SIZE;
    if ((!is_pipe && spool_size(upload->spool) < upload->options.size) ||
        !complete_decode(upload, NULL))
        return false;
    Profile *profile = upload->decoded.profile;
    if (is_pipe && !profile_has_warning(profile, "truncated"))
        profile_warn(
            profile, "truncated",
            "keep Ctrl-C from ending curl: `perf record -o - ... | (trap '' INT; curl -T - URL)`",
            "the connection broke after %" G_GUINT64_FORMAT
            " bytes; the samples before that are kept",
            spool_size(upload->spool));
    return store(upload, id, NULL);
}

void upload_free(Upload *upload) {
    Ingest *ingest = upload->ingest;
    feed_cancel(&upload->feed);
    join_supervisor(upload);
    decoded_clear(&upload->decoded);
    fd_clear(&upload->reader);
    g_clear_pointer(&upload->spool, spool_free);

    pthread_mutex_lock(&ingest->lock);
    g_ptr_array_remove(ingest->uploads, upload);
    pthread_cond_broadcast(&ingest->one_ended);
    pthread_mutex_unlock(&ingest->lock);

    g_clear_error(&upload->error);
    g_hash_table_unref(upload->options.labels);
    g_free(upload->name);
    g_free(upload->format);
    g_free(upload);
}
