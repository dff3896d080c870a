#include <signal.h>
#include <sys/resource.h>

#include "server/api/api.h"
#include "server/cli/cli.h"
#include "server/http/access.h"
#include "server/http/listener.h"
#include "server/http/server.h"
#include "server/ingest/local_files.h"
#include "server/ingest/this_host.h"
#include "server/log.h"

#define GIB (UINT64_C(1) << 30)

/* At shutdown: for senders to finish, then for what they sent to be stored. */
enum {
    RECEIVING_GRACE_SECONDS = 5,
    STORING_GRACE_SECONDS = 20
};

typedef struct {
    char *data;
    ListenAddress address;
    char **symbol_paths, **source_paths;
    bool host_symbols;
    unsigned max_profiles;
    uint64_t query_seconds;
    IngestSettings ingest;
} Settings;

static void settings_clear(Settings *settings) {
    g_free(settings->data);
    g_free(settings->address.host);
    g_strfreev(settings->symbol_paths);
    g_strfreev(settings->source_paths);
    g_strfreev(settings->ingest.debuginfod_servers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

static bool read_address(const char *text, ListenAddress *address) {
    if (!listen_address_parse(text, address))
        return !cli_usage_error("--listen: \"%s\" is not HOST:PORT", text);
    return is_loopback_name(address->host) ||
           !cli_usage_error("--listen: %s is not a loopback address, and a personal server trusts "
                            "everyone who can reach it",
                            address->host);
}

static bool check_urls(const char *option, char **urls) {
    for (char **url = urls; url && *url; url++)
        if (!g_str_has_prefix(*url, "http://") && !g_str_has_prefix(*url, "https://"))
            return !cli_usage_error("%s: \"%s\" is not an http or https URL", option, *url);
    return true;
}

static bool read_settings(char **arguments, Settings *settings) {
    g_autofree char *listen = NULL, *host_symbols = NULL, *max_upload = NULL, *max_expanded = NULL;
    g_autofree char *workers = NULL, *memory = NULL, *time = NULL, *max_profiles = NULL;
    g_autofree char *query_time = NULL;
    /* clang-format off */
    const GOptionEntry options[] = {
        {"data", 0, 0, G_OPTION_ARG_FILENAME, &settings->data,
         "Where the archive is kept ($XDG_DATA_HOME/stackyard)", "FOLDER"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &listen,
         "A loopback address (127.0.0.1:7373); port 0 picks a free one", "HOST:PORT"},
        {"host-symbols", 0, 0, G_OPTION_ARG_STRING, &host_symbols,
         "Whether this host's own files may name addresses (yes)", "yes|no"},
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->symbol_paths,
         "A folder of programs and debug files; repeatable", "FOLDER"},
        {"source-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->source_paths,
         "A folder of source files to show; repeatable", "FOLDER"},
        {"debuginfod", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings->ingest.debuginfod_servers,
         "A server to fetch missing symbol files from; repeatable", "URL"},
        {"max-upload", 0, 0, G_OPTION_ARG_STRING, &max_upload,
         "The largest upload (32G)", "SIZE"},
        {"max-expanded", 0, 0, G_OPTION_ARG_STRING, &max_expanded,
         "The largest upload after decompression (256G)", "SIZE"},
        {"workers", 0, 0, G_OPTION_ARG_STRING, &workers,
         "Decodes that compute at once (the usable CPUs)", "N"},
        {"worker-memory", 0, 0, G_OPTION_ARG_STRING, &memory,
         "Memory for one decode (4G)", "SIZE"},
        {"worker-time", 0, 0, G_OPTION_ARG_STRING, &time,
         "Computing time for one decode (30m)", "AGE"},
        {"max-profiles", 0, 0, G_OPTION_ARG_STRING, &max_profiles,
         "The most profiles that one query merges (5000)", "N"},
        {"query-time", 0, 0, G_OPTION_ARG_STRING, &query_time,
         "Computing time for one query (30s)", "AGE"},
        {0},
    };
    /* clang-format on */
    g_auto(GStrv) operands = cli_parse(
        arguments, (Usage){NULL, "Runs the archive: its dashboard, its API and uploads.", options});
    if (!operands)
        return false;
    if (*operands)
        return !cli_usage_error("serve takes only options, not \"%s\"", *operands);
    if (!settings->data)
        settings->data = g_build_filename(g_get_user_data_dir(), "stackyard", NULL);
    IngestSettings *ingest = &settings->ingest;
    return read_address(listen ? listen : "127.0.0.1:7373", &settings->address) &&
           cli_yes_no("--host-symbols", host_symbols, &settings->host_symbols) &&
           cli_folders("--symbol-path", settings->symbol_paths) &&
           check_urls("--debuginfod", ingest->debuginfod_servers) &&
           cli_size("--max-upload", max_upload, &ingest->max_upload) &&
           cli_size("--max-expanded", max_expanded, &ingest->worker.max_expanded) &&
           cli_count("--workers", workers, &ingest->workers) &&
           cli_size("--worker-memory", memory, &ingest->worker.max_memory) &&
           cli_age("--worker-time", time, &ingest->worker.max_seconds) &&
           cli_folders("--source-path", settings->source_paths) &&
           cli_age("--query-time", query_time, &settings->query_seconds) &&
           cli_count("--max-profiles", max_profiles, &settings->max_profiles);
}

/* Before any thread exists, so that all of them inherit it. */
static void prepare_process(sigset_t *stop_signals) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(stop_signals);
    sigaddset(stop_signals, SIGINT);
    sigaddset(stop_signals, SIGTERM);
    sigprocmask(SIG_BLOCK, stop_signals, NULL);
    /* An upload takes five descriptors, and the usual soft limit is 1,024. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void shut_down(HttpServer *server, Ingest *ingest) {
    http_server_stop_accepting(server);
    ingest_drain(ingest, RECEIVING_GRACE_SECONDS);
    http_server_stop_receiving(server); /* pipes end here, and are kept as far as they came */
    ingest_drain(ingest, STORING_GRACE_SECONDS);
    ingest_cancel_all(ingest);
    http_server_stop(server);
}

static bool serve(Settings *settings, GError **error) {
    sigset_t stop_signals;
    prepare_process(&stop_signals);
    g_autoptr(Store) store = store_open(settings->data, error);
    int listener = store ? listener_open(&settings->address, error) : -1;
    if (listener < 0)
        return false;
    LocalFiles files = local_files(settings->symbol_paths, settings->host_symbols);
    IngestSettings ingest = settings->ingest;
    ingest.local_files = &files.finder;
    App app = {store, ingest_new(store, ingest), settings->max_profiles, settings->query_seconds,
               settings->source_paths};
    HttpServer *server = http_server_start(listener, api_routes, &app, error);
    if (server) {
        g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, settings->address.host,
                                          settings->address.port, "", NULL, NULL);
        log_line("the archive is in %s, and is decoded by up to %u workers", settings->data,
                 ingest.workers);
        printf("stackyard listening on %s\n", url);
        fflush(stdout);
        int received = 0;
        sigwait(&stop_signals, &received);
        log_line("stopping");
        shut_down(server, app.ingest);
    }
    ingest_free(app.ingest);
    return server != NULL;
}

int command_serve(char **arguments) {
    g_auto(Settings) settings = {
        .host_symbols = true,
        .max_profiles = 5000,
        .query_seconds = 30,
        .ingest = {.max_upload = 32 * GIB,
                   .workers = this_host_usable_cpus(),
                   .worker = {.max_expanded = 256 * GIB,
                              .max_memory = 4 * GIB,
                              .max_seconds = 1800}},
    };
    if (!read_settings(arguments, &settings))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    return serve(&settings, &error) ? EXIT_SUCCESS : cli_failure(error);
}
