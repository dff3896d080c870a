#include "server/ingest/push_senders.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "server/worker/slots.h"

enum {
    BURST_SECONDS = 10 /* a fleet's agents may all push in the same second of their interval */
};

struct PushSenders {
    unsigned rate, workers;
    Slots slots;
    pthread_mutex_t lock;
    GHashTable *by_name;
    double swept;
};

struct PushSender {
    PushSenders *all;
    Slots slots;
    unsigned in_flight;
    double paid_until; /* each push adds 1/rate seconds, and it is never behind the clock */
};

PushSenders *push_senders_new(unsigned rate, unsigned workers) {
    PushSenders *self = g_new(PushSenders, 1);
    *self = (PushSenders){rate, workers, .lock = PTHREAD_MUTEX_INITIALIZER,
                          g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free)};
    slots_init(&self->slots, 2 * workers);
    return self;
}

void push_senders_free(PushSenders *senders) {
    g_hash_table_unref(senders->by_name);
    g_free(senders);
}

static gboolean is_idle(G_GNUC_UNUSED void *name, void *value, void *now) {
    const PushSender *sender = value;
    return !sender->in_flight && sender->paid_until <= *(const double *)now;
}

static PushSender *sender_named(PushSenders *self, const char *name, double now) {
    if (now > self->swept + BURST_SECONDS) {
        g_hash_table_foreach_remove(self->by_name, is_idle, &now);
        self->swept = now;
    }
    PushSender *sender = g_hash_table_lookup(self->by_name, name);
    if (!sender) {
        sender = g_new0(PushSender, 1);
        sender->all = self;
        slots_init(&sender->slots, self->workers);
        g_hash_table_insert(self->by_name, g_strdup(name), sender);
    }
    return sender;
}

PushSender *push_sender_admit(PushSenders *senders, const char *name, GError **error) {
    pthread_mutex_lock(&senders->lock);
    double now = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
    PushSender *sender = sender_named(senders, name, now);
    double paid_until = MAX(sender->paid_until, now) + 1.0 / senders->rate;
    bool is_admitted = paid_until <= now + BURST_SECONDS;
    if (is_admitted) {
        sender->paid_until = paid_until;
        sender->in_flight++;
    }
    pthread_mutex_unlock(&senders->lock);
    if (is_admitted)
        return sender;
    error_set(error, ERROR_OVER_LIMIT,
              "this token or address pushes more than %u times a second (--max-push-rate); send "
              "it again shortly",
              senders->rate);
    return NULL;
}

void push_sender_release(PushSender *sender) {
    PushSenders *all = sender->all;
    pthread_mutex_lock(&all->lock);
    sender->in_flight--;
    pthread_mutex_unlock(&all->lock);
}

void push_sender_begin_decode(PushSender *sender) {
    slots_acquire(&sender->slots);
    slots_acquire(&sender->all->slots);
}

void push_sender_end_decode(PushSender *sender) {
    slots_release(&sender->all->slots);
    slots_release(&sender->slots);
}
