#include "server/ingest/upload.h"

#include <stdatomic.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

struct Upload {
    Ingest *ingest;
    Store *store;
    InFlight flight;
    char *format, *idempotency_key;
    UploadOptions options; /* with our own copies of its strings */
    Spool *spool;
    int reader;
    bool connection_broke;

    /* The supervising thread owns its results until it is joined, or has set `failed`. */
    pthread_t supervisor;
    bool supervised;
    Decoded decoded;
    GError *error;
    atomic_bool failed;
};

static void *supervise(void *data) {
    Upload *upload = data;
    DecodeTask task = {
        .decoding = ingest_decode_context(upload->ingest),
        .kind = upload->options.is_one_file ? WORK_FILE : WORK_UPLOAD,
        .input = upload->reader,
        .feed = &upload->flight.feed,
        .format = upload->format,
        .event = upload->options.event,
        .keeps_files = !upload->options.drop_original,
    };
    upload->failed = !supervise_decode(&task, &upload->decoded, &upload->error);
    return NULL;
}

static bool start(Upload *upload, GError **error) {
    if (!ingest_admit(upload->ingest, &upload->flight, error))
        return false;
    uint64_t size = upload->options.size;
    upload->spool = spool_create(upload->store, size == UNKNOWN_SIZE ? 0 : size, error);
    upload->reader = upload->spool ? spool_open_reader(upload->spool, error) : -1;
    if (upload->reader < 0)
        return false;
    upload->supervised = pthread_create(&upload->supervisor, NULL, supervise, upload) == 0;
    return upload->supervised ||
           fail(error, ERROR_BUSY, "the server is out of threads; try again shortly");
}

Upload *upload_begin(Ingest *ingest, const UploadOptions *options, GError **error) {
    if (options->size != UNKNOWN_SIZE && !ingest_check_size(ingest, options->size, error))
        return NULL;
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.ingest = ingest,
                       .store = ingest_decode_context(ingest)->store,
                       .options = *options,
                       .reader = -1};
    upload->options.name = upload->flight.name = g_strdup(options->name);
    upload->flight.client = g_strdup(options->client ? options->client : "");
    upload->flight.key = g_strdup(options->key);
    upload->flight.is_pipe = options->size == UNKNOWN_SIZE;
    upload->options.format = upload->format = g_strdup(options->format);
    upload->options.idempotency_key = upload->idempotency_key = g_strdup(options->idempotency_key);
    if (options->labels)
        g_hash_table_ref(options->labels);
    feed_init(&upload->flight.feed);
    if (!start(upload, error))
        g_clear_pointer(&upload, upload_free);
    return upload;
}

static bool check_decode(const Upload *upload, GError **error) {
    if (!upload->failed)
        return true;
    if (ingest_check_wanted(upload->ingest, &upload->flight, error))
        g_propagate_error(error, g_error_copy(upload->error));
    return false;
}

bool upload_append(Upload *upload, const void *data, size_t size, GError **error) {
    if (!check_decode(upload, error) ||
        !ingest_check_size(upload->ingest, spool_size(upload->spool) + size, error) ||
        !spool_append(upload->spool, data, size, error))
        return false;
    feed_grow(&upload->flight.feed, size);
    return true;
}

static void join_supervisor(Upload *upload) {
    if (upload->supervised)
        pthread_join(upload->supervisor, NULL);
    upload->supervised = false;
}

static bool complete_decode(Upload *upload, GError **error) {
    feed_end(&upload->flight.feed, upload->connection_broke);
    /* The disk works while the worker does. */
    bool may_be_kept =
        !upload->options.is_one_file && !upload->options.drop_original && !upload->failed;
    if (may_be_kept && !spool_settle(upload->store, upload->spool, error))
        return false;
    join_supervisor(upload);
    if (!check_decode(upload, error) ||
        !ingest_begin_storing(upload->ingest, &upload->flight, error))
        return false;
    Decoded *decoded = &upload->decoded;
    decoded->uploader = upload->options.uploader;
    if (decoded->arrivals.count && !*decoded->arrivals.at[0].name) /* it came in no archive */
        decoded->arrivals.at[0].name = upload->options.name;
    return true;
}

void warn_of_broken_connection(Profile *profile, uint64_t size) {
    if (!profile_has_warning(profile, "truncated"))
        profile_warn(
            profile, "truncated",
            "keep Ctrl-C from ending curl: `perf record -o - ... | (trap '' INT; curl -T - URL)`",
            "the connection broke after %" G_GUINT64_FORMAT
            " bytes; the samples before that are kept",
            size);
}

static bool store_profile(Upload *upload, ProfileId *id, GError **error) {
    const UploadOptions *options = &upload->options;
    Profile *profile = upload->decoded.profile;
    NewProfile new = {options->name,  options->time,           options->labels,
                      upload->spool,  !options->drop_original, upload->connection_broke,
                      options->event, options->idempotency_key};
    if (new.time == UNKNOWN_TIME)
        new.time = profile->wall_start ? profile->wall_start / 1000000000
                                       : g_get_real_time() / G_USEC_PER_SEC;
    if (upload->connection_broke)
        warn_of_broken_connection(profile, spool_size(upload->spool));
    return store_add_profile(upload->store, &new, &upload->decoded, id, error);
}

static bool store_symbols(Upload *upload, SymbolOrigin origin, AddedSymbols *added,
                          GError **error) {
    return store_add_symbols(&upload->decoded, origin, added, error) &&
           (added->files.count ||
            fail(error, ERROR_WRONG_FILE,
                 "no file in the upload has both a build-id and code or symbols, so the symbol "
                 "store cannot take it. Link with -Wl,--build-id; or send it in one tar with its "
                 "recording, or attach it: "
                 "curl -T FILE 'URL/api/v1/profiles/ID/files?path=RECORDED_PATH'"));
}

bool upload_finish(Upload *upload, UploadOutcome *outcome, GError **error) {
    if (!complete_decode(upload, error))
        return false;
    upload->decoded.replaces_nothing = upload->options.only_missing_symbols;
    if (upload->decoded.profile && upload->options.only_missing_symbols)
        return fail(error, ERROR_FORBIDDEN,
                    "storing a profile needs the role `upload`; the role `push` may send symbol "
                    "files here, and recordings to /api/v1/series");
    if (upload->decoded.profile)
        return store_profile(upload, &outcome->profile, error);
    return !upload->connection_broke &&
           store_symbols(upload, ORIGIN_STORE, &outcome->symbols, error);
}

bool upload_finish_attached(Upload *upload, const Attachment *attachment, GError **error) {
    return complete_decode(upload, error) &&
           store_attach(upload->store, attachment, &upload->decoded.arrivals.at[0], error);
}

bool upload_finish_fetched(Upload *upload, const char *build_id, GError **error) {
    if (!complete_decode(upload, error))
        return false;
    const Decoded *decoded = &upload->decoded;
    if (decoded->arrivals.count != 1 || !g_str_equal(decoded->arrivals.at[0].build_id, build_id))
        return fail(error, ERROR_WRONG_FILE, "it is not an ELF file with the build-id %s",
                    build_id);
    g_auto(AddedSymbols) added = {0};
    return store_symbols(upload, ORIGIN_DEBUGINFOD, &added, error);
}

bool upload_finish_source(Upload *upload, const NewSource *source, bool *is_new, GError **error) {
    if (!complete_decode(upload, error))
        return false;
    if (upload->decoded.arrivals.at[0].content == CONTENT_ELF)
        return fail(error, ERROR_WRONG_FILE, "this is an ELF file, and not the text of %s",
                    source->key.path);
    return store_add_source(&upload->decoded, source, is_new, error);
}

bool upload_salvage(Upload *upload, UploadOutcome *outcome) {
    upload->connection_broke = upload->options.size == UNKNOWN_SIZE;
    uint64_t size = spool_size(upload->spool);
    return size && (upload->connection_broke || size == upload->options.size) &&
           upload_finish(upload, outcome, NULL);
}

void upload_free(Upload *upload) {
    feed_cancel(&upload->flight.feed);
    join_supervisor(upload);
    decoded_clear(&upload->decoded);
    fd_clear(&upload->reader);
    g_clear_pointer(&upload->spool, spool_free);
    ingest_forget(upload->ingest, &upload->flight);

    g_clear_error(&upload->error);
    g_clear_pointer(&upload->options.labels, g_hash_table_unref);
    g_free(upload->flight.name);
    g_free(upload->flight.client);
    g_free(upload->flight.key);
    g_free(upload->format);
    g_free(upload->idempotency_key);
    g_free(upload);
}
