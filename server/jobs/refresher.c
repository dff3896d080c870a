#include "server/jobs/refresher.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/base/log.h"
#include "storage/catalog/refreshes.h"
#include "storage/objects/originals.h"

enum {
    RETRY_SECONDS = 60 /* after a failure of the archive itself, such as a full disk */
};

void warn_of_broken_connection(Profile *profile, uint64_t size) {
    if (!profile_has_warning(profile, "truncated"))
        profile_warn(
            profile, "truncated",
            "keep Ctrl-C from ending curl: `perf record -o - ... | (trap '' INT; curl -T - URL)`",
            "the connection broke after %" G_GUINT64_FORMAT
            " bytes; the samples before that are kept",
            size);
}

static void set_current(Refresher *self, Feed *feed) {
    pthread_mutex_lock(&self->lock);
    self->current = feed;
    if (feed && job_thread_is_stopping(&self->chore))
        feed_cancel(feed);
    pthread_mutex_unlock(&self->lock);
}

typedef struct {
    JobThread *chore;
    int fd; /* -1 if the bytes are only checked */
} Expansion;

static bool write_expanded(void *context, const void *data, size_t size, GError **error) {
    const Expansion *expansion = context;
    if (job_thread_is_stopping(expansion->chore))
        return fail(error, ERROR_BUSY, "the server is stopping");
    return expansion->fd < 0 || fd_write_all(expansion->fd, data, size) ||
           fail_errno(error, "cannot expand the original");
}

/* The worker reads back and forth, and must see just what it saw at the upload, so a compressed
 * original is expanded into a scratch file. */
static int open_original(Refresher *self, const Refresh *refresh, GError **error) {
    Store *store = self->workshop->store;
    g_auto(Original) original = NO_ORIGINAL;
    if (!store_open_original(store, refresh->id.text, &original, error))
        return -1;
    g_auto(Fd) scratch = original.is_compressed ? store_scratch_file(store, error) : -1;
    if ((original.is_compressed && scratch < 0) ||
        !original_expand(&original, write_expanded, &(Expansion){&self->chore, scratch}, error))
        return -1;
    return g_steal_fd(original.is_compressed ? &scratch : &original.fd);
}

static bool decode_again(Refresher *self, const Refresh *refresh, GError **error) {
    Store *store = self->workshop->store;
    g_auto(Fd) original = open_original(self, refresh, error);
    if (original < 0)
        return false;
    Feed feed;
    feed_init(&feed);
    feed_grow(&feed, refresh->size);
    feed_end(&feed, refresh->connection_broke);
    DecodeTask task = {self->workshop,  JOB_REFRESH,      original,           &feed,
                       refresh->format, refresh->profile, .keeps_files = true};
    g_auto(Decoded) decoded = {0};
    set_current(self, &feed);
    bool done = supervise_decode(&task, &decoded, error);
    set_current(self, NULL);
    if (done && refresh->connection_broke)
        warn_of_broken_connection(decoded.profile, refresh->size);
    return done && store_finish_refresh(store, refresh, &decoded, error);
}

static bool refresh_one(void *context) {
    Refresher *self = context;
    Store *store = self->workshop->store;
    g_autoptr(GError) error = NULL;
    Refresh refresh;
    if (!store_next_refresh(store, &refresh, &error))
        log_line("cannot read the queue of refreshes: %s", error->message);
    if (!refresh.profile)
        return false;
    if (decode_again(self, &refresh, &error)) {
        log_line("refreshed /p/%s", refresh.id.text);
        job_thread_wake(self->follower);
        return true;
    }
    if (job_thread_is_stopping(&self->chore))
        return false;
    log_line("cannot refresh /p/%s: %s", refresh.id.text, error->message);
    return error->code != ERROR_DISK_FULL &&
           store_fail_refresh(store, &refresh, error->message, NULL);
}

void refresher_start(Refresher *refresher, DecodeContext *workshop, JobThread *follower) {
    *refresher = (Refresher){{refresh_one, refresher, .interval_seconds = RETRY_SECONDS},
                             workshop,
                             follower,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(GError) error = NULL;
    if (!store_refresh_outdated(workshop->store, &error))
        log_line("cannot queue the profiles of an older decoder: %s", error->message);
    job_thread_start(&refresher->chore);
}

void refresher_stop(Refresher *refresher) {
    job_thread_stop(&refresher->chore);
    pthread_mutex_lock(&refresher->lock);
    if (refresher->current)
        feed_cancel(refresher->current);
    pthread_mutex_unlock(&refresher->lock);
    job_thread_join(&refresher->chore);
}
