#include "server/jobs/compactor.h"

#include "server/base/log.h"
#include "storage/series/compaction.h"
#include "storage/series/series_objects.h"

enum {
    INTERVAL_SECONDS = 1,
    GRACE_MARGIN_SECONDS = 15
};

static bool may_go_on(void *context) {
    return !job_thread_is_stopping(&((Compactor *)context)->thread);
}

static bool compact(void *context) {
    Compactor *self = context;
    g_autoptr(GError) error = NULL;
    unsigned jobs = 0;
    CompactionPass pass = {g_get_real_time() / 1000, may_go_on, self};
    if (!series_compact(self->store, pass, &jobs, &error))
        log_line("cannot compact series: %s", error->message);
    series_collect_garbage(self->store, self->grace_seconds, NULL); /* the next pass tries again */
    return jobs != 0;
}

void compactor_init(Compactor *compactor, Store *store, unsigned query_seconds) {
    *compactor = (Compactor){.store = store, .grace_seconds = query_seconds + GRACE_MARGIN_SECONDS};
    job_thread_init(&compactor->thread, compact, compactor, INTERVAL_SECONDS);
}
