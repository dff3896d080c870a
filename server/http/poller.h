/* A pool of threads that wait on one epoll set. The thread that sees an event handles it, and the
 * pool grows while handlers block. A thread ends when it has been idle for a few seconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Poller Poller;

typedef struct {
    void (*run)(void *context);
    void *context;
} Callback;

/* `max_queued_calls` is how many calls of poller_call_queued run at once. */
Poller *poller_start(unsigned max_threads, unsigned max_queued_calls, GError **error);

/* Waits for the callbacks that are running. No descriptor may be awaited that can become ready. */
void poller_stop(Poller *poller);

/* Has the callback run once when `fd` is readable, which may be before this returns. It must not
 * block, except through the two functions below. False if the kernel has no room for the wait. */
bool poller_await(Poller *poller, int fd, Callback *callback);

/* Runs a callback that may block, on this thread, while another watches for events. */
void poller_call(Poller *poller, Callback *callback);

/* The same, but if the limit of such calls is running, it is queued for the thread of one of them.
 */
void poller_call_queued(Poller *poller, Callback *callback, bool goes_first);
