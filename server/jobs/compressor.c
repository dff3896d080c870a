#include "server/jobs/compressor.h"

#include "decoder/base/error.h"
#include "server/base/log.h"
#include "storage/upkeep/compression.h"

enum {
    HANDOVER_MICROSECONDS = 100,
    SOON_SECONDS = 1,
    PAUSE_SECONDS = 60
};

static bool let_uploads_pass(void *context) {
    Compressor *self = context;
    slots_release(&self->workshop->slots);
    g_usleep(HANDOVER_MICROSECONDS); /* a refresh does not queue for the slot as uploads do */
    slots_acquire_spare(&self->workshop->slots);
    return !job_thread_is_stopping(&self->chore);
}

static bool compress(Compressor *self, const PlainOriginal *original, GError **error) {
    slots_acquire_spare(&self->workshop->slots);
    bool done =
        store_compress_original(self->workshop->store, original, let_uploads_pass, self, error);
    slots_release(&self->workshop->slots);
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
    if (store_next_plain_original(self->workshop->store, &next, &error) &&
        (!next.is_due || compress(self, &next, &error))) {
        self->chore.interval_seconds = next.id.text[0] ? SOON_SECONDS : PAUSE_SECONDS;
        return next.is_due;
    }
    if (!job_thread_is_stopping(&self->chore))
        log_line("cannot compress an original: %s", error->message);
    self->paused_until = g_get_monotonic_time() + (int64_t)PAUSE_SECONDS * G_USEC_PER_SEC;
    return false;
}

void compressor_start(Compressor *compressor, DecodeContext *workshop) {
    *compressor = (Compressor){{compress_one, compressor, .interval_seconds = PAUSE_SECONDS},
                               .workshop = workshop};
    job_thread_start(&compressor->chore);
}
