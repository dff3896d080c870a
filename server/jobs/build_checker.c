#include "server/jobs/build_checker.h"

#include "server/base/log.h"
#include "server/series/naming_task.h"
#include "storage/catalog/series_builds.h"

enum {
    INTERVAL_SECONDS = 1,
    FAILURE_PAUSE_SECONDS = 60,
    WORKER_SECONDS = 60,
    BATCH = 32,
};

static void set_current(BuildChecker *self, Feed *feed) {
    pthread_mutex_lock(&self->lock);
    self->current = feed;
    if (feed && job_thread_is_stopping(&self->thread))
        feed_cancel(feed);
    pthread_mutex_unlock(&self->lock);
}

/* Naming any one address opens all of a build's files, and has a large one indexed. */
static bool open_files(BuildChecker *self, const MappedBuild *build, Decoded *decoded,
                       GError **error) {
    const BareAddress outside_the_code = UINT64_C(1) << 62;
    Feed feed;
    feed_init(&feed);
    NamingTask task = {build, &outside_the_code,  1, WORKER_SECONDS, NULL,
                       &feed, .keeps_files = true};
    set_current(self, &feed);
    bool done = naming_task_run(self->decoding, &task, decoded, error);
    set_current(self, NULL);
    return done;
}

static bool check(BuildChecker *self, const DueBuild *due, GError **error) {
    Store *store = self->decoding->store;
    MappedBuild build = {.build_id = build_id_from_hex(due->build_id), .has_elf_addresses = true};
    g_strlcpy(build.path, due->path, sizeof build.path);
    BuildFiles files;
    if (!build_files_find(self->decoding, &build, &files, error))
        return false;
    g_auto(Decoded) decoded = {0};
    g_autoptr(GError) failure = NULL;
    if (files.exist && open_files(self, &build, &decoded, &failure))
        return store_finish_build_check(
            store, due, decoded.lookups.at, decoded.lookups.count,
            decoded.profile->modules.at[NAMED_MODULE].symbols != NO_NAME, error);
    if (job_thread_is_stopping(&self->thread))
        return false;
    if (failure)
        log_line("cannot keep the files of %s (%s) for series: %s", path_base_name(due->path),
                 due->build_id, failure->message);
    const Lookup unanswered[] = {{SYMBOL_EXECUTABLE, due->path, due->build_id},
                                 {SYMBOL_DEBUG_FILE, due->path, due->build_id}};
    return store_finish_build_check(store, due, unanswered, G_N_ELEMENTS(unanswered), false, error);
}

/* It takes no lease, since two servers that check one build record the same. */
static bool check_batch(void *context) {
    BuildChecker *self = context;
    g_auto(DueBuilds) due = {0};
    g_autoptr(GError) error = NULL;
    bool is_fine = store_due_builds(self->decoding->store, BATCH, &due, &error);
    for (uint32_t i = 0; is_fine && i < due.count; i++)
        is_fine = check(self, &due.at[i], &error);
    if (error)
        log_line("cannot check the builds of series: %s", error->message);
    self->thread.interval_seconds = error ? FAILURE_PAUSE_SECONDS : INTERVAL_SECONDS;
    if (due.count)
        job_thread_wake(self->fetcher);
    return is_fine && due.count == BATCH;
}

void build_checker_init(BuildChecker *checker, const DecodeContext *decoding, JobThread *fetcher) {
    *checker =
        (BuildChecker){.decoding = decoding, .fetcher = fetcher, .lock = PTHREAD_MUTEX_INITIALIZER};
    job_thread_init(&checker->thread, check_batch, checker, INTERVAL_SECONDS);
}

void build_checker_cancel(BuildChecker *checker) {
    pthread_mutex_lock(&checker->lock);
    if (checker->current)
        feed_cancel(checker->current);
    pthread_mutex_unlock(&checker->lock);
}
