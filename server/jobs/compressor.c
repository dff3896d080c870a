#include "server/jobs/compressor.h"

#include "decoder/base/error.h"
#include "server/base/log.h"
#include "storage/upkeep/compression.h"

enum {
    HANDOVER_MICROSECONDS = 100,
    SOON_SECONDS = 1,
    PAUSE_SECONDS = 60
};

static bool yield_slot(void *context) {
    Compressor *self = context;
    slots_release(&self->decoding->slots);
    g_usleep(HANDOVER_MICROSECONDS); /* a refresh does not queue for the slot as uploads do */
    slots_acquire_spare(&self->decoding->slots);
    return !job_thread_is_stopping(&self->thread);
}

static bool compress(Compressor *self, const PlainOriginal *original, GError **error) {
    renewer_add(self->renewer, &original->lease);
    slots_acquire_spare(&self->decoding->slots);
    bool done = store_compress_original(self->decoding->store, original, yield_slot, self, error);
    slots_release(&self->decoding->slots);
    renewer_remove(self->renewer, &original->lease);
    if (!done)
        g_prefix_error(error, "/p/%s: ", original->id.text);
    return done;
}

static bool compress_one(void *context) {
    Compressor *self = context;
    if (g_get_monotonic_time() < self->paused_until)
        return false;
    g_autoptr(GError) error = NULL;
    PlainOriginal next;
    if (store_claim_plain_original(self->decoding->store, &next, &error) &&
        (!*next.lease.job || compress(self, &next, &error))) {
        self->thread.interval_seconds = next.id.text[0] ? SOON_SECONDS : PAUSE_SECONDS;
        return *next.lease.job;
    }
    if (!job_thread_is_stopping(&self->thread))
        log_line("cannot compress an original: %s", error->message);
    self->paused_until = g_get_monotonic_time() + (int64_t)PAUSE_SECONDS * G_USEC_PER_SEC;
    return false;
}

void compressor_init(Compressor *compressor, DecodeContext *decoding, Renewer *renewer) {
    *compressor = (Compressor){.decoding = decoding, .renewer = renewer};
    job_thread_init(&compressor->thread, compress_one, compressor, PAUSE_SECONDS);
}
