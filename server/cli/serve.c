#include <malloc.h>
#include <signal.h>

#include "decoder/base/async_task.h"
#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/api/api.h"
#include "server/base/log.h"
#include "server/cli/common/cli.h"
#include "server/cli/serve_options.h"
#include "server/host/local_files.h"
#include "server/host/this_host.h"
#include "server/http/access.h"
#include "server/http/peer_user.h"
#include "storage/catalog/outdated_totals.h"
#include "storage/catalog/team.h"
#include "storage/disk/data_folder.h"

/* At shutdown: for senders to finish, then for what they sent to be stored. */
enum {
    RECEIVING_GRACE_SECONDS = 5,
    STORING_GRACE_SECONDS = 20
};

enum {
    SHORTEST_SAFE_TOKEN = 16,
    SMALLEST_MAPPED_BLOCK = 256 << 10,
    KEPT_FREE_MEMORY = 1 << 20
};

/* Before any thread exists, so that all of them inherit the mask, but after a migration, which they
 * may interrupt. */
static sigset_t block_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static void prepare_process(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    cli_allow_many_open_files(); /* an upload takes five */
    /* Left to itself, glibc raises this after freeing a large block, and from then on each of its
     * many arenas keeps twice as much free memory. */
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED_BLOCK);
    /* What checking one push takes, or each would fault the same pages in again. */
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
}

/* False if the archive, and not a signal, ends the wait. Meanwhile it gives free memory back: glibc
 * has up to eight arenas for each core, and each would keep what its largest query took. */
static bool await_stop(const Store *store, const sigset_t *signals, GError **error) {
    while (sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = 1}) < 0) {
        if (!store_check_current(store, error))
            return false;
        malloc_trim(0);
    }
    return true;
}

static void shut_down(HttpServer *server, Ingest *ingest, Jobs *jobs) {
    http_server_stop_accepting(server);
    jobs_stop(jobs);
    ingest_drain(ingest, RECEIVING_GRACE_SECONDS);
    http_server_stop_receiving(server); /* pipes end here, and are kept as far as they came */
    ingest_drain(ingest, STORING_GRACE_SECONDS);
    ingest_cancel_all(ingest);
    http_server_stop(server);
}

/* The mode belongs to the folder: once a team's, it stays so until --personal is given. */
static bool decide_mode(Settings *settings, Store *store, GError **error) {
    if (!settings->team && !settings->personal && !store_is_team(store, &settings->team, error))
        return false;
    if (!settings->host_symbols_given)
        settings->host_symbols = !settings->team;
    return true;
}

static bool check_tokens(Store *store, GError **error) {
    g_auto(Tokens) tokens = {0};
    if (!store_repeat_revocations(store, error) || !store_tokens(store, &tokens, error))
        return false;
    unsigned unconfirmed = 0;
    for (uint32_t i = 0; i < tokens.count; i++)
        unconfirmed += tokens.at[i].unconfirmed;
    if (unconfirmed)
        log_line("tokens that came from a backup and do not work yet: %u; see `stackyard token "
                 "list`, then confirm or revoke each",
                 unconfirmed);
    return true;
}

static bool prepare_access(const Settings *settings, Store *store, int listener, Access *access,
                           GError **error) {
    *access = (Access){settings->team, settings->public_url, store, settings->anonymous,
                       .proxy = settings->proxy};
    if (!store_set_team(store, settings->team, error) || !check_tokens(store, error))
        return false;
    if (!settings->team)
        return peer_check_lookup(listener, error);
    g_autofree char *secret =
        settings->admin_token ? g_strdup(settings->admin_token) : store_admin_token(store, error);
    if (!secret)
        return false;
    access->admin = secret_hash(secret);
    log_mask_token(secret);
    if (settings->admin_token)
        log_line("team mode; the admin token is STACKYARD_ADMIN_TOKEN");
    else
        log_line("team mode; the admin token is in %s/" ADMIN_TOKEN_FILE, settings->data);
    if (strlen(secret) < SHORTEST_SAFE_TOKEN)
        log_line(
            "warning: the admin token is short enough to guess; use at least %d random characters",
            SHORTEST_SAFE_TOKEN);
    return true;
}

static bool serve(Settings *settings, Store *store, GError **error) {
    sigset_t stop_signals = block_stop_signals();
    g_auto(Fd) listener = listener_open(&settings->address, error);
    Access access;
    if (listener < 0 || !prepare_access(settings, store, listener, &access, error))
        return false;
    LocalFiles files = local_files(settings->symbol_paths, settings->host_symbols);
    IngestSettings ingest = settings->ingest;
    ingest.local_files = &files.finder;
    g_autoptr(Meter) meter = meter_new(api_routes);
    App app = {store,
               ingest_new(store, ingest),
               series_log_new(store, settings->series),
               settings->max_profiles,
               settings->query_seconds,
               settings->source_paths,
               meter};
    settings->jobs.query_seconds = (unsigned)MIN(settings->query_seconds, INT_MAX);
    app.jobs = jobs_start(app.ingest, settings->jobs);
    app.namer = namer_new(ingest_decode_context(app.ingest), app.query_seconds);
    app_limit_queries(&app, settings->max_queries);
    /* One thread, so that a single free slot of --max-queries is enough for it. */
    async_tasks_start_threads(MIN(this_host_usable_cpus(), 2));
    store_allow_queries(store, settings->max_queries);
    HttpServer *server = http_server_start(
        g_steal_fd(&listener), (Site){api_routes, &app, &access, meter, settings->clients}, error);
    bool is_sound = false;
    if (server) {
        g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, settings->address.host,
                                          settings->address.port, "", NULL, NULL);
        log_line("the archive is in %s%s, and is decoded by up to %u workers",
                 settings->database ? "shared stores, with a cache in " : "", settings->data,
                 ingest.workers);
        printf("stackyard listening on %s\n", url);
        fflush(stdout);
        is_sound = await_stop(store, &stop_signals, error);
        log_line("stopping");
        shut_down(server, app.ingest, app.jobs);
    }
    jobs_free(app.jobs);
    namer_free(app.namer);
    ingest_free(app.ingest);
    series_log_free(app.series);
    store_clean_up(store);
    return is_sound;
}

/* Its owner would otherwise take that archive for the one that is served. */
static bool check_cache_folder(const char *folder, GError **error) {
    g_autofree char *database = g_build_filename(folder, DATABASE_NAME, NULL);
    return !g_file_test(database, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_CONFLICT,
                "%s holds an archive of its own, and with shared stores --data is only a cache; "
                "name another folder. `stackyard restore` moves an archive into shared stores",
                folder);
}

int command_serve(char **arguments) {
    g_auto(Settings) settings = {0};
    if (!settings_read(arguments, &settings))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (settings.database && !check_cache_folder(settings.data, &error))
        return cli_failure(error);
    prepare_process();
    StoreOptions stores = {.folder = settings.data,
                           .database = settings.database,
                           .objects = settings.objects,
                           .cache_bytes = settings.cache_bytes};
    g_autoptr(Store) store = store_open(stores, &error);
    if (!store || !decide_mode(&settings, store, &error))
        return cli_failure(error);
    if (settings.needs_team && !settings.team)
        return cli_usage_error("--anonymous: a personal server is for its own user; add --team");
    store_update_totals(store);
    return serve(&settings, store, &error) ? EXIT_SUCCESS : cli_failure(error);
}
