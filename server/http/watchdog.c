#include "server/http/watchdog.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define NEVER INT64_MAX

struct Watchdog {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t told_to_stop, one_ended;
    bool stopping;
    GPtrArray *watches;
    unsigned max_connections;
};

struct Watch {
    Watchdog *watchdog;
    int socket;
    _Atomic int64_t deadline;   /* monotonic microseconds */
    _Atomic int64_t idle_since; /* the same, or NEVER while it is busy */
    const char *_Atomic last_reply;
    atomic_bool expired;
};

static void end_connection(const Watch *watch) {
    const char *last_reply = watch->last_reply;
    if (last_reply)
        send(watch->socket, last_reply, strlen(last_reply), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(watch->socket, SHUT_RDWR);
}

static void *check_deadlines(void *data) {
    Watchdog *watchdog = data;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        int64_t now = g_get_monotonic_time();
        for (unsigned i = 0; i < watchdog->watches->len; i++) {
            Watch *watch = watchdog->watches->pdata[i];
            if (watch->deadline < now && !atomic_exchange(&watch->expired, true))
                end_connection(watch);
        }
        struct timespec next = {.tv_sec = now / G_USEC_PER_SEC + 2};
        pthread_cond_clockwait(&watchdog->told_to_stop, &watchdog->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Watchdog *watchdog_start(unsigned max_connections) {
    Watchdog *watchdog = g_new(Watchdog, 1);
    *watchdog = (Watchdog){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .told_to_stop = PTHREAD_COND_INITIALIZER,
                           .one_ended = PTHREAD_COND_INITIALIZER,
                           .watches = g_ptr_array_new(),
                           .max_connections = max_connections};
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
    g_ptr_array_unref(watchdog->watches);
    g_free(watchdog);
}

static void close_longest_idle(const Watchdog *watchdog) {
    unsigned open = 0;
    Watch *oldest = NULL;
    for (unsigned i = 0; i < watchdog->watches->len; i++) {
        Watch *watch = watchdog->watches->pdata[i];
        if (watch->expired)
            continue;
        open++;
        if (watch->idle_since < (oldest ? oldest->idle_since : NEVER))
            oldest = watch;
    }
    if (open >= watchdog->max_connections && oldest) {
        oldest->expired = true;
        shutdown(oldest->socket, SHUT_RDWR);
    }
}

Watch *watch_begin(Watchdog *watchdog, int socket) {
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){watchdog, socket, NEVER, g_get_monotonic_time()};
    pthread_mutex_lock(&watchdog->lock);
    if (watchdog->watches->len >= watchdog->max_connections)
        close_longest_idle(watchdog);
    g_ptr_array_add(watchdog->watches, watch);
    pthread_mutex_unlock(&watchdog->lock);
    return watch;
}

void watch_end(Watch *watch) {
    pthread_mutex_lock(&watch->watchdog->lock);
    g_ptr_array_remove_fast(watch->watchdog->watches, watch);
    pthread_cond_signal(&watch->watchdog->one_ended);
    pthread_mutex_unlock(&watch->watchdog->lock);
    g_free(watch);
}

void watch_set_timeout(Watch *watch, uint64_t seconds, const char *last_reply) {
    watch->last_reply = last_reply;
    watch->deadline = g_get_monotonic_time() + (int64_t)MIN(seconds, INT32_MAX) * G_USEC_PER_SEC;
}

void watch_clear_timeout(Watch *watch) {
    watch->deadline = NEVER;
}

void watch_set_busy(Watch *watch, bool busy) {
    watch->idle_since = busy ? NEVER : g_get_monotonic_time();
}

bool watch_has_expired(const Watch *watch) {
    return watch->expired;
}

void watchdog_end_all_input(Watchdog *watchdog) {
    pthread_mutex_lock(&watchdog->lock);
    for (unsigned i = 0; i < watchdog->watches->len; i++)
        shutdown(((Watch *)watchdog->watches->pdata[i])->socket, SHUT_RD);
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_await_all(Watchdog *watchdog, unsigned seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    pthread_mutex_lock(&watchdog->lock);
    while (watchdog->watches->len && pthread_cond_clockwait(&watchdog->one_ended, &watchdog->lock,
                                                            CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&watchdog->lock);
}
