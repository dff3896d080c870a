/* A query of a small archive: its path, then a line for each parameter. Each line also goes to the
 * parsers of sizes, ages, labels and function names. */
#include <signal.h>

#include "decoder/base/error.h"
#include "decoder/profile/pack.h"
#include "decoder/symbols/demangle.h"
#include "server/api/api.h"
#include "server/api/labels.h"
#include "server/query/family.h"
#include "server/units.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/model.h"

static void add_profile(const char *host, const char *environment, const char *stacks) {
    g_autoptr(Profile) profile = profile_of("cpu-clock", stacks);
    g_autoptr(GBytes) packed = profile_pack(profile);
    g_autoptr(GString) script = g_string_append_c(g_string_new(NULL), 'a' + MESSAGE_PROFILE);
    seed_append_blob(script, packed);
    g_auto(Decoded) decoded = {0};
    g_assert_true(
        archive_decode(JOB_UPLOAD, cursor_over(script->str, script->len, false), &decoded, NULL));
    archive_add(&decoded,
                (const char *[]){"host", host, "env", environment, "requests", "9", NULL});
}

static App *app(void) {
    static App app = {.max_profiles = 10, .query_seconds = 2};
    if (!app.store) {
        signal(SIGPIPE, SIG_IGN); /* nobody reads a streamed reply */
        app.store = archive_store();
        app_limit_queries(&app, 1);
        add_profile("web-1", "prod", "app;main;work 30\napp;main;idle 5");
        add_profile("web-2", "prod", "app;main;work 32\napp;main;work;work 1");
        add_profile("web-1", "test", "app;main;work 10\ntool;main;sleep@/lib/libc.so.6 7");
        add_profile("web-2", "test", "app;main;work 11");
    }
    return &app;
}

static bool needs_only_the_archive(const Route *route) {
    static Handler *const queries[] = {
        api_list_profiles, api_get_profile, api_list_labels, api_get_symbols, api_missing_symbols,
        api_top,           api_flame,       api_function,    api_timeline,    api_diff,
        api_trend,         api_search,      api_export};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        if (route->handle == queries[i])
            return true;
    return false;
}

static void parse_word(const char *word) {
    uint64_t number = 0;
    if (parse_size(word, &number) || parse_age(word, &number))
        g_assert_true(number > 0 && number <= INT64_MAX);
    check_label(word, word, NULL);
    g_autofree char *family = function_family(word);
    g_assert_true(g_utf8_validate(family, -1, NULL));
    g_autoptr(GString) name = g_string_new(NULL);
    demangle(word, name);
}

static void answer(char **lines) {
    Request request = {.app = app(),
                       .method = g_strdup("GET"),
                       .path = g_strdup(lines[0]),
                       .base_url = g_strdup("http://localhost")};
    for (char **line = lines + 1; *line; line++) {
        char *sign = strchr(*line, '=');
        if (sign)
            *sign = '\0';
        if (**line)
            vec_push(&request.parameters, (Parameter){*line, sign ? sign + 1 : ""});
    }
    g_autoptr(GString) allowed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    const Route *route = route_find(api_routes, &request, allowed, NULL);
    if (route && needs_only_the_archive(route) && !route->handle(&request, &error)) {
        reply_error(&request, error);
        if (request.status == MHD_HTTP_INTERNAL_SERVER_ERROR)
            g_error("a bad request was taken for the server's fault: %s", error->message);
    }
    request_clear(&request);
    g_assert_cmpuint(gate_occupancy(&app()->queries) + gate_occupancy(&app()->exports), ==, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size || !g_utf8_validate_len((const char *)data, size, NULL)) /* as request_parse does */
        return 0;
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        parse_word(*line);
    answer(lines);
    return 0;
}
