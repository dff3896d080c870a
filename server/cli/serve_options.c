#include "server/cli/serve_options.h"

#include "server/api/common/source_folders.h"
#include "server/cli/common/cli.h"
#include "server/cli/common/store_options.h"
#include "server/cli/proxy_options.h"
#include "server/host/this_host.h"
#include "server/http/origin.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

void settings_clear(Settings *settings) {
    g_free(settings->data);
    g_free(settings->database);
    g_free(settings->objects);
    g_free(settings->public_url);
    g_free(settings->admin_token);
    g_free(settings->address.host);
    sign_in_proxy_clear(&settings->proxy);
    g_strfreev(settings->symbol_paths);
    g_strfreev(settings->source_paths);
    g_strfreev(settings->jobs.debuginfod_servers);
}

static bool read_address(const char *text, ListenAddress *address) {
    return listen_address_parse(text, address) ||
           !cli_usage_error("--listen: \"%s\" is not HOST:PORT", text);
}

/* Comes after the address. */
static bool read_mode(bool forced, const char *public_url, const char *anonymous,
                      Settings *settings) {
    if (public_url && !(settings->public_url = origin_of(public_url)))
        return !cli_usage_error("--public-url: \"%s\" is not an address such as "
                                "https://profiles.example.com, with no path",
                                public_url);
    if (anonymous &&
        (!role_parse(anonymous, &settings->anonymous) || settings->anonymous > ROLE_UPLOAD))
        return !cli_usage_error("--anonymous: \"%s\" is not none, push, read or upload", anonymous);
    const char *token = g_getenv("STACKYARD_ADMIN_TOKEN");
    g_autofree char *trimmed = g_strstrip(g_strdup(token ? token : ""));
    settings->admin_token = *trimmed ? g_steal_pointer(&trimmed) : NULL;
    /* An empty variable is more likely a secret that went missing than a wish for no tokens. */
    settings->team = forced || public_url || token || !is_loopback_name(settings->address.host);
    settings->needs_team = anonymous != NULL;
    return !settings->personal || !(settings->team || anonymous) ||
           !cli_usage_error(
               "--personal: it needs a loopback address, and goes with none of --team, "
               "--public-url, --anonymous and $STACKYARD_ADMIN_TOKEN");
}

/* Comes after the mode. */
static bool read_stores(const char *cache_size, Settings *settings) {
    if (!settings->database && !settings->objects)
        return !cache_size ||
               !cli_usage_error("--cache-size: it goes with --database and --objects");
    if (!check_shared_stores(settings->database, settings->objects))
        return false;
    if (settings->personal)
        return !cli_usage_error("--personal: a server on shared stores is always a team's");
    if (!settings->admin_token)
        return !cli_usage_error("servers on shared stores need one admin token: set "
                                "$STACKYARD_ADMIN_TOKEN to the same secret for each");
    return cli_size("--cache-size", cache_size, &settings->cache_bytes);
}

static bool check_urls(const char *option, char **urls) {
    for (char **url = urls; url && *url; url++)
        if (!g_str_has_prefix(*url, "http://") && !g_str_has_prefix(*url, "https://"))
            return !cli_usage_error("%s: \"%s\" is not an http or https URL", option, *url);
    return true;
}

static Settings defaults(void) {
    unsigned cpus = this_host_usable_cpus();
    return (Settings){
        .cache_bytes = 10 * GIB,
        .clients = {.idle_seconds = 120, .idle_pipe_seconds = 3600},
        .max_profiles = 5000,
        .max_queries = MAX(cpus, 4), /* so that a heavy one or two hold up nobody */
        .query_seconds = 30,
        .series = {.per_service = 100000, .total = 1000000},
        .ingest = {.max_upload = 32 * GIB,
                   .workers = cpus,
                   .worker = {.max_expanded = 256 * GIB,
                              .max_memory = 4 * GIB,
                              .max_seconds = 1800},
                   .push = {.max_body = 64 * MIB,
                            .max_rate = 10000,
                            .worker = {.max_memory = 512 * MIB, .max_seconds = 20}}},
    };
}

static bool check_source_paths(char **options) {
    for (char **option = options; option && *option; option++)
        if (!cli_folders("--source-path", (char *[]){(char *)source_option_folder(*option), NULL}))
            return false;
    return true;
}

/* As they were given; NULL if not. */
typedef struct {
    char *max_body, *max_rate, *memory, *time, *max_series, *max_service_series;
} PushOptions;

static void push_options_clear(PushOptions *options) {
    g_free(options->max_body);
    g_free(options->max_rate);
    g_free(options->memory);
    g_free(options->time);
    g_free(options->max_series);
    g_free(options->max_service_series);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PushOptions, push_options_clear)

/* Comes after an upload's limits, which a push does not exceed unless told to. */
static bool read_push_limits(const PushOptions *given, Settings *settings) {
    const IngestSettings *uploads = &settings->ingest;
    PushLimits *push = &settings->ingest.push;
    push->max_body = MIN(push->max_body, uploads->max_upload);
    push->worker.max_memory = MIN(push->worker.max_memory, uploads->worker.max_memory);
    push->worker.max_seconds = MIN(push->worker.max_seconds, uploads->worker.max_seconds);
    bool is_read =
        cli_size("--max-push", given->max_body, &push->max_body) &&
        cli_count("--max-push-rate", given->max_rate, &push->max_rate) &&
        cli_size("--push-memory", given->memory, &push->worker.max_memory) &&
        cli_age("--push-time", given->time, &push->worker.max_seconds) &&
        cli_count("--max-series", given->max_series, &settings->series.total) &&
        cli_count("--max-service-series", given->max_service_series, &settings->series.per_service);
    push->worker.max_expanded = MIN(push->max_body, INT64_MAX / PUSH_EXPANSION) * PUSH_EXPANSION;
    return is_read;
}

bool settings_read(char **arguments, Settings *settings) {
    *settings = defaults();
    g_autofree char *listen = NULL, *host_symbols = NULL, *max_upload = NULL, *max_expanded = NULL;
    g_autofree char *workers = NULL, *memory = NULL, *time = NULL, *max_profiles = NULL;
    g_autofree char *query_time = NULL, *public_url = NULL, *anonymous = NULL;
    g_autofree char *client_time = NULL, *pipe_time = NULL, *max_queries = NULL;
    gboolean team = FALSE, personal = FALSE;
    g_autofree char *max_disk = NULL, *retain = NULL, *retain_originals = NULL;
    g_autofree char *retain_symbols = NULL, *retain_series = NULL, *retain_slices = NULL;
    g_autofree char *cache_size = NULL;
    g_auto(PushOptions) push = {0};
    g_auto(ProxyOptions) proxy = {0};
    /* clang-format off */
    const GOptionEntry options[] = {
        {"data", 0, 0, G_OPTION_ARG_FILENAME, &settings->data,
         "Where the archive is kept ($XDG_DATA_HOME/stackyard), or the cache of shared stores "
         "($XDG_CACHE_HOME/stackyard/server)", "FOLDER"},
        database_option(&settings->database),
        objects_option(&settings->objects),
        {"cache-size", 0, 0, G_OPTION_ARG_STRING, &cache_size,
         "How much of that bucket to keep in --data (10G)", "SIZE"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &listen,
         "The address (127.0.0.1:7373); port 0 picks a free one", "HOST:PORT"},
        {"team", 0, 0, G_OPTION_ARG_NONE, &team,
         "Ask for tokens, even on a loopback address", NULL},
        {"personal", 0, 0, G_OPTION_ARG_NONE, &personal,
         "Make a team's archive personal again", NULL},
        {"public-url", 0, 0, G_OPTION_ARG_STRING, &public_url,
         "The address in links, when behind a proxy", "URL"},
        {"anonymous", 0, 0, G_OPTION_ARG_STRING, &anonymous,
         "What a caller without a token may do in team mode (none)", "none|push|read|upload"},
        {"user-header", 0, 0, G_OPTION_ARG_STRING, &proxy.header,
         "The header in which a sign-in proxy names the user", "NAME"},
        {"trusted-proxy", 0, 0, G_OPTION_ARG_STRING_ARRAY, &proxy.networks,
         "An address from which that header is believed; repeatable", "ADDRESS[/BITS]"},
        {"user-role", 0, 0, G_OPTION_ARG_STRING, &proxy.role,
         "What every user of that proxy may do (read)", "none|read|upload|write"},
        {"host-symbols", 0, 0, G_OPTION_ARG_STRING, &host_symbols,
         "Whether this host's own files may name addresses (yes; no in team mode)", "yes|no"},
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->symbol_paths,
         "A folder of programs and debug files; repeatable", "FOLDER"},
        {"source-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->source_paths,
         "A folder of source files to show, and where they were built; repeatable", "[BUILD_PREFIX=]FOLDER"},
        {"debuginfod", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings->jobs.debuginfod_servers,
         "A server to fetch missing symbol and source files from; repeatable", "URL"},
        {"max-upload", 0, 0, G_OPTION_ARG_STRING, &max_upload,
         "The largest upload (32G)", "SIZE"},
        {"max-expanded", 0, 0, G_OPTION_ARG_STRING, &max_expanded,
         "The largest upload after decompression (256G)", "SIZE"},
        {"max-disk", 0, 0, G_OPTION_ARG_STRING, &max_disk,
         "Refuse uploads that would make the archive larger (no limit)", "SIZE"},
        {"retain", 0, 0, G_OPTION_ARG_STRING, &retain,
         "Delete unpinned profiles this long after their upload (never)", "AGE"},
        {"retain-originals", 0, 0, G_OPTION_ARG_STRING, &retain_originals,
         "The same for just their uploaded bytes (never)", "AGE"},
        {"retain-symbols", 0, 0, G_OPTION_ARG_STRING, &retain_symbols,
         "Delete stored symbol files this long after they were last sent or used (never)", "AGE"},
        {"retain-series", 0, 0, G_OPTION_ARG_STRING, &retain_series,
         "Delete series that are older than this (never)", "AGE"},
        {"retain-slices", 0, 0, G_OPTION_ARG_STRING, &retain_slices,
         "Keep only hourly sums of series that are older than this (never)", "AGE"},
        {"workers", 0, 0, G_OPTION_ARG_STRING, &workers,
         "Decodes that compute at once (the usable CPUs)", "N"},
        {"worker-memory", 0, 0, G_OPTION_ARG_STRING, &memory,
         "Memory for one decode (4G)", "SIZE"},
        {"worker-time", 0, 0, G_OPTION_ARG_STRING, &time,
         "Computing time for one decode (30min)", "AGE"},
        {"max-push", 0, 0, G_OPTION_ARG_STRING, &push.max_body,
         "The largest push to series; it may expand to four times that (64M)", "SIZE"},
        {"max-push-rate", 0, 0, G_OPTION_ARG_STRING, &push.max_rate,
         "Pushes a second from one token or address (10000)", "N"},
        {"push-memory", 0, 0, G_OPTION_ARG_STRING, &push.memory,
         "Memory for decoding one push (512M)", "SIZE"},
        {"push-time", 0, 0, G_OPTION_ARG_STRING, &push.time,
         "Time for decoding one push (20s)", "AGE"},
        {"max-series", 0, 0, G_OPTION_ARG_STRING, &push.max_series,
         "Series that had a push within an hour (1000000)", "N"},
        {"max-service-series", 0, 0, G_OPTION_ARG_STRING, &push.max_service_series,
         "The same for one service (100000)", "N"},
        {"max-profiles", 0, 0, G_OPTION_ARG_STRING, &max_profiles,
         "The most profiles that one query merges (5000)", "N"},
        {"max-queries", 0, 0, G_OPTION_ARG_STRING, &max_queries,
         "Queries, and exports, that run at once (the usable CPUs, and at least 4)", "N"},
        {"query-time", 0, 0, G_OPTION_ARG_STRING, &query_time,
         "Computing time for one query (30s)", "AGE"},
        {"client-silence", 0, 0, G_OPTION_ARG_STRING, &client_time,
         "How long a client may stall (2min)", "AGE"},
        {"pipe-silence", 0, 0, G_OPTION_ARG_STRING, &pipe_time,
         "How long an upload from a pipe may send nothing (1h)", "AGE"},
        {0},
    };
    /* clang-format on */
    g_auto(GStrv) operands = cli_parse(
        arguments,
        (Usage){NULL,
                "Runs the archive: its dashboard, its API and uploads. It asks for tokens with "
                "--team,\n"
                "--public-url, $STACKYARD_ADMIN_TOKEN, or an address that is not loopback;\n"
                "a data folder that was once served so stays a team's.\n"
                "A SIZE is bytes, or has K, M, G or T; an AGE has s, min, h, d or w.",
                options});
    if (!operands)
        return false;
    if (*operands)
        return !cli_usage_error("serve takes only options, not \"%s\"", *operands);
    if (!settings->data)
        settings->data = settings->database
                             ? g_build_filename(g_get_user_cache_dir(), "stackyard", "server", NULL)
                             : g_build_filename(g_get_user_data_dir(), "stackyard", NULL);
    settings->personal = personal;
    settings->host_symbols_given = host_symbols != NULL;
    IngestSettings *ingest = &settings->ingest;
    return read_address(listen ? listen : "127.0.0.1:7373", &settings->address) &&
           read_mode(team, public_url, anonymous, settings) && read_stores(cache_size, settings) &&
           cli_age("--client-silence", client_time, &settings->clients.idle_seconds) &&
           cli_age("--pipe-silence", pipe_time, &settings->clients.idle_pipe_seconds) &&
           proxy_options_read(&proxy, settings->public_url, &settings->proxy) &&
           cli_yes_no("--host-symbols", host_symbols, &settings->host_symbols) &&
           cli_folders("--symbol-path", settings->symbol_paths) &&
           check_urls("--debuginfod", settings->jobs.debuginfod_servers) &&
           cli_size("--max-upload", max_upload, &ingest->max_upload) &&
           cli_size("--max-expanded", max_expanded, &ingest->worker.max_expanded) &&
           cli_size("--max-disk", max_disk, &ingest->max_disk) &&
           cli_retention("--retain", retain, &settings->jobs.retention.profiles) &&
           cli_retention("--retain-symbols", retain_symbols, &settings->jobs.retention.symbols) &&
           cli_retention("--retain-originals", retain_originals,
                         &settings->jobs.retention.originals) &&
           cli_retention("--retain-series", retain_series,
                         &settings->jobs.series_retention.series) &&
           cli_retention("--retain-slices", retain_slices,
                         &settings->jobs.series_retention.slices) &&
           cli_count("--workers", workers, &ingest->workers) &&
           cli_size("--worker-memory", memory, &ingest->worker.max_memory) &&
           cli_age("--worker-time", time, &ingest->worker.max_seconds) &&
           read_push_limits(&push, settings) && check_source_paths(settings->source_paths) &&
           cli_age("--query-time", query_time, &settings->query_seconds) &&
           cli_count("--max-queries", max_queries, &settings->max_queries) &&
           cli_count("--max-profiles", max_profiles, &settings->max_profiles);
}
