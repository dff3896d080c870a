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
static bool handle_event(Poller *self) {
    struct epoll_event event;
    pthread_mutex_unlock(&self->lock);
    int count = epoll_wait(self->epoll, &event, 1, IDLE_MS);
    pthread_mutex_lock(&self->lock);
    if (count <= 0)
        return count < 0 || self->threads - self->blocked <= KEPT_THREADS;
    const Callback *callback = event.data.ptr;
    if (!callback)
        return false;
    pthread_mutex_unlock(&self->lock);
    callback->run(callback->context);
    pthread_mutex_lock(&self->lock);
    return true;
}

static void *handle_events(void *data) {
    Poller *self = data;
    pthread_mutex_lock(&self->lock);
    while (handle_event(self))
        continue;
    bool has_previous = self->has_ended;
    pthread_t previous = self->last_ended;
    self->has_ended = true;
    self->last_ended = pthread_self();
    if (--self->threads == 0)
        pthread_cond_signal(&self->all_ended);
    pthread_mutex_unlock(&self->lock);
    if (has_previous)
        pthread_join(previous, NULL);
    return NULL;
}

/* Under the lock. If it fails, events wait for a handler to return. */
static bool add_thread(Poller *self) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, handle_events, self);
    self->threads += errno == 0;
    return errno == 0;
}

static void poller_free(Poller *self) {
    fd_clear(&self->epoll);
    fd_clear(&self->stop);
    g_free(self);
}

Poller *poller_start(unsigned max_threads, unsigned max_queued_calls, GError **error) {
    Poller *self = g_new(Poller, 1);
    *self = (Poller){.epoll = epoll_create1(EPOLL_CLOEXEC),
                     .stop = eventfd(0, EFD_CLOEXEC),
                     .max_threads = max_threads,
                     .max_queued_calls = max_queued_calls,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .all_ended = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&self->lock);
    bool is_started =
        (epoll_ctl(self->epoll, EPOLL_CTL_ADD, self->stop, &(struct epoll_event){EPOLLIN}) == 0 &&
         add_thread(self)) ||
        fail_errno(error, "cannot start the HTTP server");
    pthread_mutex_unlock(&self->lock);
    if (!is_started)
        g_clear_pointer(&self, poller_free);
    return self;
}

void poller_stop(Poller *self) {
    eventfd_write(self->stop, 1);
    pthread_mutex_lock(&self->lock);
    while (self->threads)
        pthread_cond_wait(&self->all_ended, &self->lock);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->last_ended, NULL);
    poller_free(self);
}

bool poller_await(Poller *self, int fd, Callback *callback) {
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = callback}};
    pthread_mutex_lock(&self->lock);
    bool is_awaited = epoll_ctl(self->epoll, EPOLL_CTL_MOD, fd, &event) == 0 ||
                      epoll_ctl(self->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
    pthread_mutex_unlock(&self->lock);
    return is_awaited;
}

/* It is called and returns with the lock held. */
static void call(Poller *self, const Callback *callback) {
    if (++self->blocked == self->threads && self->threads < self->max_threads)
        add_thread(self);
    pthread_mutex_unlock(&self->lock);
    callback->run(callback->context);
    pthread_mutex_lock(&self->lock);
    self->blocked--;
}

void poller_call(Poller *self, Callback *callback) {
    pthread_mutex_lock(&self->lock);
    call(self, callback);
    pthread_mutex_unlock(&self->lock);
}

void poller_call_queued(Poller *self, Callback *callback, bool goes_first) {
    pthread_mutex_lock(&self->lock);
    if (self->queued_calls < self->max_queued_calls) {
        self->queued_calls++;
        for (; callback; callback = g_queue_pop_head(&self->queue))
            call(self, callback);
        self->queued_calls--;
    } else if (goes_first) {
        g_queue_push_head(&self->queue, callback);
    } else {
        g_queue_push_tail(&self->queue, callback);
    }
    pthread_mutex_unlock(&self->lock);
}
