#include "server/jobs/refresher.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/base/log.h"
#include "server/ingest/upload.h"
#include "storage/catalog/originals.h"
#include "storage/catalog/refresh_result.h"

enum {
    POLL_SECONDS = 1, /* for what other servers have queued */
    OUTAGE_SECONDS = 5,
    RETRY_SECONDS = 60 /* after a failure of the archive itself, such as a full disk */
};

static void set_current(Refresher *self, Feed *feed) {
    pthread_mutex_lock(&self->lock);
    self->current = feed;
    if (feed && job_thread_is_stopping(&self->thread))
        feed_cancel(feed);
    pthread_mutex_unlock(&self->lock);
}

typedef struct {
    JobThread *thread;
    int fd; /* -1 if the bytes are only checked */
} Expansion;

static bool write_expanded(void *context, const void *data, size_t size, GError **error) {
    const Expansion *expansion = context;
    if (job_thread_is_stopping(expansion->thread))
        return fail(error, ERROR_BUSY, "the server is stopping");
    return expansion->fd < 0 || fd_write_all(expansion->fd, data, size) ||
           fail_errno(error, "cannot expand the original");
}

/* The worker seeks in its input, and must see just what it saw at the upload, so a compressed
 * original is expanded into a scratch file. */
static int open_original(Refresher *self, const Refresh *refresh, GError **error) {
    Store *store = self->decoding->store;
    g_auto(Original) original = NO_ORIGINAL;
    if (!store_open_original(store, refresh->id.text, &original, error))
        return -1;
    g_auto(Fd) scratch = original.is_compressed ? store_scratch_file(store, error) : -1;
    if ((original.is_compressed && scratch < 0) ||
        !original_expand(&original, write_expanded, &(Expansion){&self->thread, scratch}, error))
        return -1;
    return g_steal_fd(original.is_compressed ? &scratch : &original.fd);
}

static bool decode_again(Refresher *self, const Refresh *refresh, GError **error) {
    Store *store = self->decoding->store;
    g_auto(Fd) original = open_original(self, refresh, error);
    if (original < 0)
        return false;
    Feed feed;
    feed_init(&feed);
    feed_grow(&feed, refresh->size);
    feed_end(&feed, refresh->connection_broke);
    DecodeTask task = {self->decoding,
                       WORK_REFRESH,
                       original,
                       &feed,
                       refresh->format,
                       refresh->profile,
                       .keeps_files = true,
                       .event = refresh->event};
    g_auto(Decoded) decoded = {0};
    set_current(self, &feed);
    bool done = supervise_decode(&task, &decoded, error);
    set_current(self, NULL);
    if (done && refresh->connection_broke)
        warn_of_broken_connection(decoded.profile, refresh->size);
    return done && store_finish_refresh(store, refresh, &decoded, error);
}

static void pause_after(Refresher *self, const GError *error) {
    self->thread.interval_seconds = error->code == ERROR_BUSY ? OUTAGE_SECONDS : RETRY_SECONDS;
}

/* False if the job is to be tried again later. */
static bool run_refresh(Refresher *self, const Refresh *refresh) {
    g_autoptr(GError) error = NULL;
    bool is_retry = self->retried == refresh->profile;
    self->retried = 0;
    if (decode_again(self, refresh, &error)) {
        log_line("refreshed /p/%s", refresh->id.text);
        job_thread_wake(self->fetcher);
        return true;
    }
    if (job_thread_is_stopping(&self->thread))
        return false;
    log_line("cannot refresh /p/%s: %s", refresh->id.text, error->message);
    if (error->code == ERROR_INTERNAL && !is_retry) { /* such as one failed write */
        self->retried = refresh->profile;
        self->thread.interval_seconds = OUTAGE_SECONDS;
        return false;
    }
    pause_after(self, error);
    return error->code != ERROR_DISK_FULL && error->code != ERROR_BUSY &&
           store_fail_refresh(self->decoding->store, refresh, error->message, NULL);
}

static bool refresh_one(void *context) {
    Refresher *self = context;
    Store *store = self->decoding->store;
    g_autoptr(GError) error = NULL;
    Refresh refresh;
    self->thread.interval_seconds = POLL_SECONDS;
    if (!store_claim_refresh(store, &refresh, &error)) {
        log_line("cannot refresh a profile: %s", error->message);
        pause_after(self, error);
    }
    if (error || !refresh.profile)
        return false;
    renewer_add(self->renewer, &refresh.lease);
    bool ended = run_refresh(self, &refresh);
    renewer_remove(self->renewer, &refresh.lease);
    if (!ended)
        store_release_lease(store, &refresh.lease);
    return ended;
}

void refresher_init(Refresher *refresher, DecodeContext *decoding, Renewer *renewer,
                    JobThread *fetcher) {
    *refresher = (Refresher){.decoding = decoding,
                             .renewer = renewer,
                             .fetcher = fetcher,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    job_thread_init(&refresher->thread, refresh_one, refresher, POLL_SECONDS);
    g_autoptr(GError) error = NULL;
    if (!store_refresh_outdated(decoding->store, &error))
        log_line("cannot queue the profiles of an older decoder: %s", error->message);
}

void refresher_cancel(Refresher *refresher) {
    pthread_mutex_lock(&refresher->lock);
    if (refresher->current)
        feed_cancel(refresher->current);
    pthread_mutex_unlock(&refresher->lock);
}
