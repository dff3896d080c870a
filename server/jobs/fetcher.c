#include "server/jobs/fetcher.h"

#include <curl/curl.h>

#include "server/base/log.h"
#include "server/ingest/upload.h"
#include "storage/catalog/fetch_refusals.h"
#include "storage/catalog/symbols.h"

#define MAX_FETCHED_SIZE (INT64_C(4) << 30)

enum {
    CONNECT_SECONDS = 10,
    SILENT_SECONDS = 90, /* a server may first have to unpack a package */
    TOTAL_SECONDS = 1800,
    MAX_REDIRECTS = 5,
    PAUSE_SECONDS = 60,
    REPEAT_SECONDS = 3600, /* before the same refusal is logged again */
    BATCH = 32,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
    Fetcher *fetcher;
    const char *name;
    Upload *upload; /* from the first byte */
    uint64_t size;
    long status; /* HTTP's */
    GError *error;
} Download;

static size_t take_bytes(char *data, G_GNUC_UNUSED size_t one, size_t size, void *context) {
    Download *download = context;
    UploadOptions options = {.name = download->name, .size = UNKNOWN_SIZE, .is_one_file = true};
    if (!download->upload)
        download->upload = upload_begin(download->fetcher->ingest, &options, &download->error);
    download->size += size;
    bool taken = download->upload && download->size <= MAX_FETCHED_SIZE &&
                 upload_append(download->upload, data, size, &download->error);
    return taken ? size : 0;
}

static int check_stopping(void *context, G_GNUC_UNUSED curl_off_t expected,
                          G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
                          G_GNUC_UNUSED curl_off_t sent) {
    return job_thread_is_stopping(&((Download *)context)->fetcher->thread);
}

static CURLcode transfer(const char *url, Download *download) {
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS);
#endif
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "stackyard/" STACKYARD_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)MAX_FETCHED_SIZE);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, download);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, download);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &download->status);
    return result;
}

typedef enum {
    FETCH_UNREACHABLE,
    FETCH_MISSED,
    FETCH_REFUSED, /* the server did not say whether it has the file */
    FETCH_STORED,
} FetchResult;

static FetchResult classify_failure(CURLcode result, long status) {
    switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return FETCH_UNREACHABLE;
    case CURLE_HTTP_RETURNED_ERROR:
        return status == 404 || status == 410 ? FETCH_MISSED : FETCH_REFUSED;
    /* A timeout counts against the file too, or one that always stalls would hold up the rest. */
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_FILESIZE_EXCEEDED:
    case CURLE_WRITE_ERROR:
    case CURLE_OK:
        return FETCH_MISSED;
    default:
        return FETCH_REFUSED;
    }
}

/* The log names servers by number, because a URL may hold a password. */
static void log_refusal(Fetcher *self, unsigned server, CURLcode result, long status) {
    bool wants_credentials = status == 401 || status == 403;
    g_autofree char *line =
        result == CURLE_HTTP_RETURNED_ERROR
            ? g_strdup_printf("debuginfod server %u refuses with HTTP status %ld%s", server + 1,
                              status, wants_credentials ? "; check the credentials in its URL" : "")
            : g_strdup_printf("debuginfod server %u fails: %s", server + 1,
                              curl_easy_strerror(result));
    int64_t now = g_get_monotonic_time();
    const int64_t *logged = g_hash_table_lookup(self->refusals_logged, line);
    if (logged && now - *logged < (int64_t)REPEAT_SECONDS * G_USEC_PER_SEC)
        return;
    log_line("%s (logged once an hour)", line);
    g_hash_table_insert(self->refusals_logged, g_steal_pointer(&line), g_memdup2(&now, sizeof now));
}

static FetchResult fetch_from(Fetcher *self, unsigned server, const char *build_id,
                              const char *kind, const char *name) {
    const char *base = self->servers[server];
    g_autofree char *url = g_strconcat(base, g_str_has_suffix(base, "/") ? "" : "/", "buildid/",
                                       build_id, "/", kind, NULL);
    Download download = {.fetcher = self, .name = name};
    CURLcode result = transfer(url, &download);
    bool stored = result == CURLE_OK && download.upload &&
                  upload_finish_fetched(download.upload, build_id, &download.error);
    FetchResult outcome = stored ? FETCH_STORED : classify_failure(result, download.status);
    bool is_stopping = job_thread_is_stopping(&self->thread);
    if (stored)
        log_line("fetched the %s of %s (%s) from debuginfod server %u", kind, name, build_id,
                 server + 1);
    else if (outcome == FETCH_REFUSED && !is_stopping)
        log_refusal(self, server, result, download.status);
    else if (result != CURLE_HTTP_RETURNED_ERROR && !is_stopping)
        log_line("cannot fetch the %s of %s from debuginfod server %u: %s", kind, name, server + 1,
                 download.error ? download.error->message
                                : (result ? curl_easy_strerror(result) : "it is empty"));
    bool is_overloaded = download.status == 429 || download.status == 503;
    if (outcome == FETCH_UNREACHABLE || result == CURLE_OPERATION_TIMEDOUT || is_overloaded)
        self->paused_until[server] =
            g_get_monotonic_time() + (int64_t)PAUSE_SECONDS * G_USEC_PER_SEC;
    g_clear_pointer(&download.upload, upload_free);
    g_clear_error(&download.error);
    return outcome;
}

static bool is_paused(Fetcher *self, unsigned server) {
    return job_thread_is_stopping(&self->thread) ||
           g_get_monotonic_time() < self->paused_until[server];
}

static bool has_server_to_ask(Fetcher *self) {
    for (unsigned server = 0; self->servers[server]; server++)
        if (!is_paused(self, server))
            return true;
    return false;
}

/* False if no server could be asked. */
static bool fetch(Fetcher *self, const DueFetch *wanted) {
    const char *build_id = wanted->build_id, *kind = wanted->kind;
    const char *name = path_base_name(wanted->path);
    FetchResult best = FETCH_UNREACHABLE;
    bool all_answered = true;
    for (unsigned server = 0; self->servers[server] && best != FETCH_STORED; server++) {
        FetchResult result = is_paused(self, server)
                                 ? FETCH_UNREACHABLE
                                 : fetch_from(self, server, build_id, kind, name);
        all_answered &= result == FETCH_MISSED;
        best = MAX(best, result);
    }
    if (best == FETCH_UNREACHABLE || job_thread_is_stopping(&self->thread))
        return false;
    /* Even a stored file may not be of the kind that was asked for. */
    return all_answered || best == FETCH_STORED
               ? store_postpone_fetch(self->store, build_id, kind, NULL)
               : store_note_refused_fetch(self->store, build_id, kind, NULL);
}

static bool fetch_batch(void *context) {
    Fetcher *self = context;
    if (!self->servers)
        return false;
    g_auto(DueFetches) due = {0};
    if (!store_due_fetches(self->store, BATCH, &due, NULL))
        return false;
    bool asked = false;
    for (uint32_t i = 0; i < due.count && has_server_to_ask(self); i++) {
        const DueFetch *wanted = &due.at[i];
        Lease lease;
        if (!store_claim_job(self->store, "fetch", wanted->build_id, &lease, NULL))
            return false;
        if (!*lease.job)
            continue;
        renewer_add(self->renewer, &lease);
        asked = fetch(self, wanted);
        renewer_remove(self->renewer, &lease);
        store_release_lease(self->store, &lease);
        if (!asked)
            return false;
    }
    return asked;
}

void fetcher_init(Fetcher *fetcher, Ingest *ingest, Renewer *renewer, char **servers) {
    *fetcher = (Fetcher){
        .ingest = ingest,
        .renewer = renewer,
        .store = ingest_decode_context(ingest)->store,
        .servers = servers,
        .paused_until = g_new0(int64_t, servers ? g_strv_length(servers) : 0),
        .refusals_logged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    job_thread_init(&fetcher->thread, fetch_batch, fetcher, PAUSE_SECONDS);
    if (servers) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        store_forget_refused_fetches(fetcher->store, NULL);
    }
}

void fetcher_clear(Fetcher *fetcher) {
    g_free(fetcher->paused_until);
    g_hash_table_unref(fetcher->refusals_logged);
}
