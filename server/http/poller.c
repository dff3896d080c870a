#include "server/http/poller.h"

#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    IDLE_MS = 12000, /* longer than agents wait between pushes */
    KEPT_THREADS = 2,
};

struct Poller {
    int epoll;
    int stop; /* an eventfd in the set, with no callback */
    unsigned max_threads, max_queued_calls;

    pthread_mutex_t lock;
    pthread_cond_t all_ended;
    unsigned threads, blocked, queued_calls;
    GQueue queue; /* of Callback */
    bool has_ended;
    pthread_t last_ended; /* each thread that ends joins the one before it */
};

/* False if the thread should end. The lock also orders the callback after its poller_await. */
static bool handle_event(Poller *poller) {
    struct epoll_event event;
    pthread_mutex_unlock(&poller->lock);
    int count = epoll_wait(poller->epoll, &event, 1, IDLE_MS);
    pthread_mutex_lock(&poller->lock);
    if (count <= 0)
        return count < 0 || poller->threads - poller->blocked <= KEPT_THREADS;
    const Callback *callback = event.data.ptr;
    if (!callback)
        return false;
    pthread_mutex_unlock(&poller->lock);
    callback->run(callback->context);
    pthread_mutex_lock(&poller->lock);
    return true;
}

static void *handle_events(void *data) {
    Poller *poller = data;
    pthread_mutex_lock(&poller->lock);
    while (handle_event(poller))
        continue;
    bool has_previous = poller->has_ended;
    pthread_t previous = poller->last_ended;
    poller->has_ended = true;
    poller->last_ended = pthread_self();
    if (--poller->threads == 0)
        pthread_cond_signal(&poller->all_ended);
    pthread_mutex_unlock(&poller->lock);
    if (has_previous)
        pthread_join(previous, NULL);
    return NULL;
}

/* Under the lock. If it fails, events wait for a handler to return. */
static bool add_thread(Poller *poller) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, handle_events, poller);
    poller->threads += errno == 0;
    return errno == 0;
}

static void poller_free(Poller *poller) {
    fd_clear(&poller->epoll);
    fd_clear(&poller->stop);
    g_free(poller);
}

Poller *poller_start(unsigned max_threads, unsigned max_queued_calls, GError **error) {
    Poller *poller = g_new(Poller, 1);
    *poller = (Poller){.epoll = epoll_create1(EPOLL_CLOEXEC),
                       .stop = eventfd(0, EFD_CLOEXEC),
                       .max_threads = max_threads,
                       .max_queued_calls = max_queued_calls,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .all_ended = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&poller->lock);
    bool is_started = (epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->stop,
                                 &(struct epoll_event){EPOLLIN}) == 0 &&
                       add_thread(poller)) ||
                      fail_errno(error, "cannot start the HTTP server");
    pthread_mutex_unlock(&poller->lock);
    if (!is_started)
        g_clear_pointer(&poller, poller_free);
    return poller;
}

void poller_stop(Poller *poller) {
    eventfd_write(poller->stop, 1);
    pthread_mutex_lock(&poller->lock);
    while (poller->threads)
        pthread_cond_wait(&poller->all_ended, &poller->lock);
    pthread_mutex_unlock(&poller->lock);
    pthread_join(poller->last_ended, NULL);
    poller_free(poller);
}

bool poller_await(Poller *poller, int fd, Callback *callback) {
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = callback}};
    pthread_mutex_lock(&poller->lock);
    bool is_awaited = epoll_ctl(poller->epoll, EPOLL_CTL_MOD, fd, &event) == 0 ||
                      epoll_ctl(poller->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
    pthread_mutex_unlock(&poller->lock);
    return is_awaited;
}

/* It is called and returns with the lock held. */
static void call(Poller *poller, const Callback *callback) {
    if (++poller->blocked == poller->threads && poller->threads < poller->max_threads)
        add_thread(poller);
    pthread_mutex_unlock(&poller->lock);
    callback->run(callback->context);
    pthread_mutex_lock(&poller->lock);
    poller->blocked--;
}

void poller_call(Poller *poller, Callback *callback) {
    pthread_mutex_lock(&poller->lock);
    call(poller, callback);
    pthread_mutex_unlock(&poller->lock);
}

void poller_call_queued(Poller *poller, Callback *callback, bool goes_first) {
    pthread_mutex_lock(&poller->lock);
    if (poller->queued_calls < poller->max_queued_calls) {
        poller->queued_calls++;
        for (; callback; callback = g_queue_pop_head(&poller->queue))
            call(poller, callback);
        poller->queued_calls--;
    } else if (goes_first) {
        g_queue_push_head(&poller->queue, callback);
    } else {
        g_queue_push_tail(&poller->queue, callback);
    }
    pthread_mutex_unlock(&poller->lock);
}
