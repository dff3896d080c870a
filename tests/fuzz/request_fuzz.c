/* A request to a small archive, in up to three parts: its path and a line for each parameter; its
 * method and a line for each header or cookie; and its body. Each line of the first also goes to
 * the parsers of sizes, ages, addresses, labels, function names and commands, and the whole
 * input to the preview. A worker says nothing, so no upload or push is stored. */
#include <signal.h>

#include "decoder/base/error.h"
#include "decoder/model/family.h"
#include "decoder/model/pack.h"
#include "decoder/model/secrets.h"
#include "decoder/symbols/demangle/demangle.h"
#include "server/api/api.h"
#include "server/base/label_rules.h"
#include "server/base/units.h"
#include "server/client/address.h"
#include "server/http/access.h"
#include "server/http/listener.h"
#include "server/http/origin.h"
#include "server/http/preview.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/model.h"

#define ADMIN_SECRET "sesame"

enum {
    LARGEST_BODY = 4096
};

/* These are random, so a request says ID in its path, and SESSION as its cookie. */
static ProfileId editable;
static char *session;

/* It and the two functions stand in for libmicrohttpd's. */
struct MHD_Connection {
    char **parameters, **headers;
};

const char *MHD_lookup_connection_value(struct MHD_Connection *connection,
                                        G_GNUC_UNUSED enum MHD_ValueKind kind, const char *key) {
    size_t length = strlen(key);
    for (char **line = connection->headers; *line; line++)
        if (g_ascii_strncasecmp(*line, key, length) == 0 && (*line)[length] == ':')
            return g_str_equal(*line, SESSION_COOKIE ":SESSION") ? session : *line + length + 1;
    return NULL;
}

int MHD_get_connection_values_n(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                MHD_KeyValueIteratorN iterator, void *iterator_cls) {
    int count = 0;
    if (kind == MHD_HEADER_KIND) {
        for (; connection->headers[count]; count++) {
            g_auto(GStrv) pair = g_strsplit(connection->headers[count], ":", 2);
            if (!pair[0] || !pair[1])
                continue;
            const char *value = connection->headers[count] + strlen(pair[0]) + 1;
            iterator(iterator_cls, kind, pair[0], strlen(pair[0]), value, strlen(value));
        }
        return count;
    }
    for (bool more = true; more && connection->parameters[count]; count++) {
        char *value = connection->parameters[count], *key = strsep(&value, "=");
        more = iterator(iterator_cls, kind, key, strlen(key), value, value ? strlen(value) : 0) ==
               MHD_YES;
    }
    return count;
}

static ProfileId add_profile(const char *host, const char *environment, const char *stacks) {
    g_autoptr(Profile) profile = profile_of("cpu-clock", stacks);
    g_autoptr(GBytes) packed = profile_pack(profile);
    g_autoptr(GString) script = g_string_append_c(g_string_new(NULL), 'a' + MESSAGE_PROFILE);
    seed_append_blob(script, packed);
    g_auto(Decoded) decoded = {0};
    g_assert_true(archive_decode((DecodeTask){.kind = WORK_UPLOAD},
                                 cursor_over(script->str, script->len, false), &decoded, NULL));
    return archive_add(&decoded,
                       (const char *[]){"host", host, "env", environment, "requests", "9", NULL});
}

static App app = {.max_profiles = 10, .query_seconds = 2};

static void stop_ingest(void) {
    jobs_free(app.jobs);
    ingest_free(app.ingest);
}

static void prepare(void) {
    signal(SIGPIPE, SIG_IGN); /* nobody reads a streamed reply */
    app.store = archive_store();
    app_limit_queries(&app, 1);
    add_profile("web-1", "prod", "app;main;work 30\napp;main;idle 5");
    add_profile("web-2", "prod", "app;main;work 32\napp;main;work;work 1");
    add_profile("web-1", "test", "app;main;work 10\ntool;main;sleep@/lib/libc.so.6 7");
    add_profile("web-2", "test", "app;main;work 11");
    editable = add_profile("web-3", "spare", "app;main 1");
    SecretHash admin = secret_hash(ADMIN_SECRET);
    session = store_begin_session(app.store, &admin, NULL);
    archive_add_series();
    const DecodeContext *decoding = archive_decoding();
    app.ingest =
        ingest_new(app.store, (IngestSettings){.max_upload = LARGEST_BODY,
                                               .workers = 1,
                                               .worker = decoding->limits,
                                               .push = {LARGEST_BODY, INT_MAX, decoding->limits},
                                               .local_files = decoding->local_files});
    app.jobs = jobs_start(app.ingest, (JobSettings){0});
    jobs_stop(app.jobs); /* or their threads' coverage would be credited to inputs */
    app.namer = namer_new(decoding, app.query_seconds);
    app.meter = meter_new(api_routes);
    atexit(stop_ingest);
}

/* These take no parameters, and would change what later inputs need, or copy the whole archive. */
static bool is_left_out(const Route *route) {
    return route->handle == api_delete_profile || route->handle == api_end_session ||
           route->handle == api_begin_session || route->handle == api_backup;
}

static void parse_addresses(const char *word) {
    g_autofree char *origin = origin_of(word), *again = origin ? origin_of(origin) : NULL;
    g_assert_cmpstr(again, ==, origin);
    Network network;
    if (network_parse(word, &network))
        g_assert_true(network.bits > 0 && network.bits <= 128);
    ListenAddress listening = {0};
    listen_address_parse(word, &listening);
    g_free(listening.host);
    Address address = {0};
    address_parse(word, &address, NULL);
    address_clear(&address);
}

static void parse_word(const char *word) {
    uint64_t number = 0;
    if (parse_size(word, &number) || parse_age(word, &number))
        g_assert_true(number > 0 && number <= INT64_MAX);
    parse_addresses(word);
    check_label(word, word, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    demangle(word, name);
    g_assert_true(demangle_text(word, name) || g_str_equal(name->str, word));
    if (!g_utf8_validate(word, -1, NULL)) /* a stored name is valid */
        return;
    g_autofree char *family = function_family(word);
    g_assert_true(g_utf8_validate(family, -1, NULL));
    g_autofree char *masked = mask_secrets(word);
    g_assert_true(g_utf8_validate(masked, -1, NULL));
}

static bool shows_a_secret(const Request *request) {
    const char *authorization = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!authorization)
        return access_session(request) == session;
    gsize size = 0;
    g_autofree guchar *pair = g_base64_decode(authorization + strcspn(authorization, " "), &size);
    return strstr(authorization, ADMIN_SECRET) ||
           memmem(pair, size, ":" ADMIN_SECRET, strlen(":" ADMIN_SECRET));
}

static bool admit(Request *request, GError **error) {
    if (!access_check_site(request, error))
        return false;
    g_assert_true(text_is_clean(request->base_url, strlen(request->base_url)));
    g_assert_true(request->access->team || origin_is_loopback(request->base_url));
    /* No role is asked for, so that requests without a token reach the handlers too. */
    g_assert_true(access_check_role(request, &(Route){.role = ROLE_NONE}, NULL));
    const char *user = user_in_name(request->caller.name);
    if (user) {
        g_assert_cmpstr(user, ==, request_header(request, request->access->proxy.header));
        g_assert_true(text_is_clean(user, strlen(user)) && request->caller.role == ROLE_READ);
    } else if (!request->peer->is_owner && request->caller.role != ROLE_NONE)
        g_assert_true(shows_a_secret(request));
    request_body_size(request);
    return true;
}

static bool answer(Request *request, Cursor body, GError **error) {
    g_autoptr(GString) allowed = g_string_new(NULL);
    const Route *route =
        admit(request, error) ? route_find(api_routes, request, allowed, error) : NULL;
    if (!route || !request_parse(request, error))
        return false;
    if (is_left_out(route))
        return true;
    bool is_answered =
        route->handle(request, error) &&
        (!request->body.take || (request->body.take(request, body.at, cursor_left(&body), error) &&
                                 request->body.finish(request, error)));
    if (is_answered && route->handle == api_add_token)
        g_assert_true(store_revoke_token(app.store, request->argument, NULL));
    return is_answered;
}

/* Those of `otherwise` if the part has no text, so there is at least one. */
static char **lines_of(Cursor part, const char *otherwise) {
    g_autofree char *text = g_strndup((const char *)part.at, cursor_left(&part));
    return g_strsplit(*text ? text : otherwise, "\n", -1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    if (!app.store)
        prepare();
    Preview preview = preview_request(api_routes, (const char *)data, size);
    g_assert_true(preview.is_push || !preview.awaited);
    Cursor input = cursor_over(data, size, false);
    g_auto(GStrv) target = lines_of(take_part(&input), "/");
    g_auto(GStrv) head = lines_of(take_part(&input), "GET\nHost:localhost");
    for (char **line = target; *line; line++)
        parse_word(*line);

    Network loopback;
    g_assert_true(network_parse("127.0.0.0/8", &loopback));
    SignInProxy proxy = {"User", {.at = &loopback, .count = 1}, ROLE_READ};
    const Access access = {.team = size % 3,
                           .public_url = size % 3 == 2 ? "https://profiles.example.com" : NULL,
                           .admin = secret_hash(ADMIN_SECRET),
                           .proxy = size % 3 == 2 ? proxy : (SignInProxy){0},
                           .store = app.store};
    GString *path = g_string_new(target[0]);
    g_string_replace(path, "ID", editable.text, 1);
    Request request = {&app,
                       &(struct MHD_Connection){target + 1, head + 1},
                       g_strdup(head[0]),
                       g_string_free(path, FALSE),
                       &access,
                       &(Peer){-1, "127.0.0.1", .is_owner = !access.team && size % 2}};
    g_autoptr(GError) error = NULL;
    if (!answer(&request, input, &error))
        reply_error(&request, error);
    if (request.status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        g_error("a bad request was taken for the server's fault: %s", error->message);
    request_clear(&request);
    g_assert_cmpuint(limiter_in_use(&app.queries) + limiter_in_use(&app.exports), ==, 0);
    return 0;
}
