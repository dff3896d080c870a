#include "server/worker/feed.h"

#include <glib.h>
#include <sys/socket.h>

/* The worker waits briefly for a whole batch, so that a fast sender wakes it less often. */
enum {
    BATCH_SIZE = 2 << 20,
    BATCH_WAIT_NS = 20 * 1000 * 1000
};

void feed_init(Feed *feed) {
    *feed = (Feed){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .channel = -1};
}

void feed_grow(Feed *feed, uint64_t bytes) {
    pthread_mutex_lock(&feed->lock);
    feed->progress.bytes += bytes;
    if (feed->progress.bytes >= feed->wake_at)
        pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

void feed_end(Feed *feed, bool broke) {
    pthread_mutex_lock(&feed->lock);
    feed->ended = true;
    feed->broke = broke;
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

bool feed_broke(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    bool broke = feed->broke;
    pthread_mutex_unlock(&feed->lock);
    return broke;
}

static void cut_channel_if_cancelled(const Feed *feed) {
    if (feed->cancelled && feed->channel >= 0)
        shutdown(feed->channel, SHUT_RDWR);
}

void feed_cancel(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    feed->cancelled = feed->ended = true;
    cut_channel_if_cancelled(feed);
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

void feed_set_channel(Feed *feed, int channel) {
    pthread_mutex_lock(&feed->lock);
    feed->channel = channel;
    cut_channel_if_cancelled(feed);
    pthread_mutex_unlock(&feed->lock);
}

bool feed_is_cancelled(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    bool cancelled = feed->cancelled;
    pthread_mutex_unlock(&feed->lock);
    return cancelled;
}

Progress feed_progress(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    Progress progress = feed->progress;
    pthread_mutex_unlock(&feed->lock);
    return progress;
}

uint64_t feed_whole_size(Feed *feed) {
    pthread_mutex_lock(&feed->lock);
    uint64_t size = feed->ended && !feed->broke && !feed->cancelled ? feed->progress.bytes : 0;
    pthread_mutex_unlock(&feed->lock);
    return size;
}

static bool is_short(const Feed *feed) {
    return !feed->ended && feed->progress.bytes < feed->wake_at;
}

uint64_t feed_wait(Feed *feed, uint64_t offset, uint64_t samples) {
    pthread_mutex_lock(&feed->lock);
    feed->progress.samples = samples;
    feed->wake_at = MIN(offset, INT64_MAX) + 1;
    while (is_short(feed))
        pthread_cond_wait(&feed->changed, &feed->lock);

    feed->wake_at += BATCH_SIZE;
    int64_t end = g_get_monotonic_time() * 1000 + BATCH_WAIT_NS;
    struct timespec deadline = {end / 1000000000, end % 1000000000};
    while (is_short(feed) &&
           pthread_cond_clockwait(&feed->changed, &feed->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    uint64_t size = feed->progress.bytes;
    pthread_mutex_unlock(&feed->lock);
    return size;
}
