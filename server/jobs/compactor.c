#include "server/jobs/compactor.h"

#include "server/base/log.h"
#include "storage/series/compaction.h"
#include "storage/series/expiry.h"
#include "storage/series/series_objects.h"

enum {
    INTERVAL_SECONDS = 1,
    EXPIRY_SECONDS = 5,
    FAILURE_PAUSE_SECONDS = 60,
    GRACE_MARGIN_SECONDS = 15
};

static bool may_go_on(void *context) {
    return !job_thread_is_stopping(&((Compactor *)context)->thread);
}

static int64_t cutoff(uint64_t seconds) {
    uint64_t now = (uint64_t)g_get_real_time() / G_USEC_PER_SEC;
    return seconds && seconds < now ? (int64_t)(now - seconds) * 1000 : 0;
}

/* It also runs without the options, to finish what an earlier server began. */
static unsigned expire(Compactor *self) {
    if (g_get_monotonic_time() < self->expiry_due)
        return 0;
    g_autoptr(GError) error = NULL;
    unsigned jobs = 0;
    SeriesCutoffs cutoffs = {cutoff(self->retention.series), cutoff(self->retention.slices)};
    if (!series_expire(self->store, cutoffs, &jobs, &error))
        log_line("cannot apply the retention of series: %s", error->message);
    int64_t pause = error ? FAILURE_PAUSE_SECONDS : EXPIRY_SECONDS;
    self->expiry_due = jobs ? 0 : g_get_monotonic_time() + pause * G_USEC_PER_SEC;
    return jobs;
}

static bool compact(void *context) {
    Compactor *self = context;
    g_autoptr(GError) error = NULL;
    unsigned jobs = 0;
    CompactionPass pass = {g_get_real_time() / 1000, may_go_on, self};
    if (!series_compact(self->store, pass, &jobs, &error))
        log_line("cannot compact series: %s", error->message);
    self->thread.interval_seconds = error ? EXPIRY_SECONDS : INTERVAL_SECONDS;
    jobs += expire(self);
    series_collect_garbage(self->store, self->grace_seconds, NULL); /* the next pass tries again */
    return jobs != 0;
}

void compactor_init(Compactor *compactor, Store *store, SeriesRetention retention,
                    unsigned query_seconds) {
    *compactor = (Compactor){.store = store,
                             .retention = retention,
                             .grace_seconds = query_seconds + GRACE_MARGIN_SECONDS};
    job_thread_init(&compactor->thread, compact, compactor, INTERVAL_SECONDS);
}
