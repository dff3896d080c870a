#include "server/http/watchdog.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define NEVER INT64_MAX

enum {
    EXPIRED = WATCH_BUSY + 1, /* the list of those that were shut down, and are yet to end */
    LIST_COUNT
};

struct Watchdog {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t told_to_stop, all_ended;
    bool stopping;
    GQueue lists[LIST_COUNT]; /* by state, each with its oldest watch first */
    unsigned count, max_connections, max_unadmitted;
};

/* Times are monotonic microseconds. */
struct Watch {
    Watchdog *watchdog;
    int socket;
    _Atomic int64_t deadline;
    int64_t time_left; /* while it is paused */
    const char *_Atomic last_reply;
    atomic_bool expired;

    /* Under the lock: */
    GQueue *list;
    GList link;
    int64_t listed_since;
};

static void move_to(Watch *watch, unsigned list) {
    if (watch->list)
        g_queue_unlink(watch->list, &watch->link);
    watch->list = &watch->watchdog->lists[list];
    watch->listed_since = g_get_monotonic_time();
    g_queue_push_tail_link(watch->list, &watch->link);
}

static void expire(Watch *watch, const char *last_reply) {
    watch->expired = true;
    move_to(watch, EXPIRED);
    if (last_reply)
        send(watch->socket, last_reply, strlen(last_reply), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(watch->socket, SHUT_RDWR);
}

static void expire_overdue(const GQueue *list, int64_t now) {
    for (const GList *link = list->head; link;) {
        Watch *watch = link->data;
        link = link->next;
        if (watch->deadline < now)
            expire(watch, watch->last_reply);
    }
}

static void *check_deadlines(void *data) {
    Watchdog *watchdog = data;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        int64_t now = g_get_monotonic_time();
        for (unsigned list = 0; list < EXPIRED; list++)
            expire_overdue(&watchdog->lists[list], now);
        struct timespec next = {.tv_sec = now / G_USEC_PER_SEC + 2};
        pthread_cond_clockwait(&watchdog->told_to_stop, &watchdog->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Watchdog *watchdog_start(unsigned max_connections, unsigned max_unadmitted) {
    Watchdog *watchdog = g_new(Watchdog, 1);
    *watchdog = (Watchdog){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .told_to_stop = PTHREAD_COND_INITIALIZER,
                           .all_ended = PTHREAD_COND_INITIALIZER,
                           .max_connections = max_connections,
                           .max_unadmitted = max_unadmitted};
    if (pthread_create(&watchdog->thread, NULL, check_deadlines, watchdog) != 0)
        g_error("cannot start a thread");
    return watchdog;
}

void watchdog_stop(Watchdog *watchdog) {
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->told_to_stop);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    g_free(watchdog);
}

bool watchdog_is_full(Watchdog *watchdog) {
    pthread_mutex_lock(&watchdog->lock);
    bool is_full = watchdog->lists[WATCH_BUSY].length >= watchdog->max_connections;
    pthread_mutex_unlock(&watchdog->lock);
    return is_full;
}

static void expire_longest_idle(Watchdog *watchdog) {
    Watch *oldest = g_queue_peek_head(&watchdog->lists[WATCH_IDLE]),
          *other = g_queue_peek_head(&watchdog->lists[WATCH_UNADMITTED]);
    if (!oldest || (other && other->listed_since < oldest->listed_since))
        oldest = other;
    if (oldest)
        expire(oldest, NULL);
}

void watchdog_end_longest_idle(Watchdog *watchdog) {
    pthread_mutex_lock(&watchdog->lock);
    expire_longest_idle(watchdog);
    pthread_mutex_unlock(&watchdog->lock);
}

Watch *watch_begin(Watchdog *watchdog, int socket) {
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){watchdog, socket, NEVER, .link = {watch}};
    pthread_mutex_lock(&watchdog->lock);
    if (watchdog->count++ - watchdog->lists[EXPIRED].length >= watchdog->max_connections)
        expire_longest_idle(watchdog);
    move_to(watch, WATCH_IDLE);
    pthread_mutex_unlock(&watchdog->lock);
    return watch;
}

void watch_end(Watch *watch) {
    Watchdog *watchdog = watch->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    g_queue_unlink(watch->list, &watch->link);
    if (--watchdog->count == 0)
        pthread_cond_signal(&watchdog->all_ended);
    pthread_mutex_unlock(&watchdog->lock);
    g_free(watch);
}

void watch_set_timeout(Watch *watch, uint64_t seconds, const char *last_reply) {
    watch->last_reply = last_reply;
    watch->deadline = g_get_monotonic_time() + (int64_t)MIN(seconds, INT32_MAX) * G_USEC_PER_SEC;
}

void watch_clear_timeout(Watch *watch) {
    watch->deadline = NEVER;
}

void watch_pause(Watch *watch) {
    int64_t deadline = atomic_exchange(&watch->deadline, NEVER);
    watch->time_left = deadline == NEVER ? NEVER : deadline - g_get_monotonic_time();
}

void watch_resume(Watch *watch) {
    if (watch->time_left != NEVER)
        watch->deadline = g_get_monotonic_time() + watch->time_left;
}

void watch_set_state(Watch *watch, WatchState state) {
    Watchdog *watchdog = watch->watchdog;
    GQueue *unadmitted = &watchdog->lists[WATCH_UNADMITTED];
    pthread_mutex_lock(&watchdog->lock);
    if (!watch->expired)
        move_to(watch, state);
    if (unadmitted->length > watchdog->max_unadmitted)
        expire(g_queue_peek_head(unadmitted), NULL);
    pthread_mutex_unlock(&watchdog->lock);
}

bool watch_has_expired(const Watch *watch) {
    return watch->expired;
}

void watchdog_shut_down_all(Watchdog *watchdog, int how) {
    pthread_mutex_lock(&watchdog->lock);
    for (unsigned list = 0; list < EXPIRED; list++)
        for (const GList *link = watchdog->lists[list].head; link; link = link->next)
            shutdown(((Watch *)link->data)->socket, how);
    pthread_mutex_unlock(&watchdog->lock);
}

bool watchdog_await_all(Watchdog *watchdog, unsigned seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    pthread_mutex_lock(&watchdog->lock);
    while (watchdog->count && pthread_cond_clockwait(&watchdog->all_ended, &watchdog->lock,
                                                     CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool have_ended = watchdog->count == 0;
    pthread_mutex_unlock(&watchdog->lock);
    return have_ended;
}
