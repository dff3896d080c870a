#include "server/worker/comparer.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/worker/channel.h"

typedef struct {
    Comparer comparer;
    DecodeContext *decoding;
    Feed *feed;
    TimeLimit limit;
} WorkerComparer;

/* False if the worker gave no answer. */
static bool ask(WorkerComparer *self, int channel, int first, int second, FilePair *pair) {
    g_auto(Message) reply = NO_MESSAGE;
    if (!channel_send(channel, MESSAGE_COMPARE, NULL, 0, first, &self->limit) ||
        !channel_send(channel, MESSAGE_COMPARE, NULL, 0, second, &self->limit) ||
        !channel_receive(channel, &reply, &self->limit) || reply.type != MESSAGE_DIFFERENCE)
        return false;
    size_t size = 0;
    const char *text = g_bytes_get_data(reply.body, &size);
    pair->difference = size ? text_clean(text, size) : NULL;
    return true;
}

/* Moves `*next` past the pairs that the worker has answered for. */
static bool exchange_messages(WorkerComparer *self, int channel, const GPtrArray *pairs,
                              unsigned *next, GError **error) {
    Store *store = self->decoding->store;
    Work work = {.max_memory = self->decoding->limits.max_memory, .kind = WORK_COMPARE};
    bool going = channel_send(channel, MESSAGE_WORK, &work, sizeof work, -1, &self->limit);
    while (going && *next < pairs->len) {
        FilePair *pair = pairs->pdata[*next];
        GError *failure = NULL;
        g_auto(Fd) first = store_open_file(store, &pair->first, &failure);
        g_auto(Fd) second = first < 0 ? -1 : store_open_file(store, &pair->second, &failure);
        if (failure) {
            g_propagate_prefixed_error(error, failure, "cannot compare symbol files: ");
            return false;
        }
        /* A file that has been deleted meanwhile contradicts nothing. */
        going = second < 0 || ask(self, channel, first, second, pair);
        *next += going;
    }
    return true;
}

static bool run_worker(WorkerComparer *self, const GPtrArray *pairs, unsigned *next,
                       GError **error) {
    WorkerProcess worker;
    if (!worker_process_start(&worker, error))
        return false;
    feed_set_channel(self->feed, worker.channel);
    bool ran = exchange_messages(self, worker.channel, pairs, next, error);
    feed_set_channel(self->feed, -1);
    worker_process_end(&worker);
    return ran && (!feed_is_cancelled(self->feed) ||
                   fail(error, ERROR_BUSY, "the server is stopping; send the upload again"));
}

/* A pair that kills the worker is not known to agree, and another worker takes the rest. */
static bool compare(Comparer *comparer, const GPtrArray *pairs, GError **error) {
    WorkerComparer *self = (WorkerComparer *)comparer;
    slots_acquire(&self->decoding->slots);
    self->limit = time_limit_start(self->decoding->limits.max_seconds);
    bool ran = true;
    for (unsigned next = 0; ran && next < pairs->len; next++) {
        ran = !time_limit_has_left(&self->limit) || run_worker(self, pairs, &next, error);
        if (next < pairs->len)
            ((FilePair *)pairs->pdata[next])->difference =
                g_strdup("comparing them failed, so one is damaged or they are too large for "
                         "--worker-memory or --worker-time");
    }
    slots_release(&self->decoding->slots);
    return ran;
}

Comparer *comparer_new(DecodeContext *decoding, Feed *feed) {
    WorkerComparer self = {{compare}, decoding, feed};
    return g_memdup2(&self, sizeof self);
}
