#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/model/module_facts.h"
#include "server/api/selection.h"
#include "server/api/supply.h"
#include "server/base/log.h"
#include "storage/objects/originals.h"

enum {
    DEFAULT_PAGE = 100,
    MAX_PAGE = 1000
};

/* Only here is it known how the client reaches this server. */
static void make_fixes_commands(const Request *request, const json_t *profile) {
    const json_t *warnings = json_object_get(profile, "warnings");
    const char *id = json_string_value(json_object_get(profile, "id"));
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        const json_t *module = json_object_get(warning, "module");
        if (module && json_is_true(json_object_get(profile, "has_original")))
            supply_fix_warning(request, id, module, warning);
        json_object_del(warning, "module");
    }
}

/* Only a perf recording that was kept can be decoded again with more files. */
static void say_what_modules_need(const Request *request, const json_t *profile) {
    const json_t *modules = json_object_get(profile, "modules");
    const char *id = json_string_value(json_object_get(profile, "id"));
    bool refreshable = json_is_true(json_object_get(profile, "has_original")) &&
                       g_str_equal(json_string_value(json_object_get(profile, "format")), "perf");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        json_t *module = json_array_get(modules, i);
        if (refreshable && json_integer_value(json_object_get(module, "lacks_a_file")))
            supply_advise(request, id, module);
        json_object_del(module, "lacks_a_file");
        json_object_del(module, "has_executable");
    }
}

/* A profile as replies show it, its link first. */
static json_t *describe(const Request *request, Snapshot *snapshot, ProfileRef ref,
                        Description depth, GError **error) {
    g_autoptr(json_t) stored = snapshot_describe(snapshot, ref, depth, error);
    if (!stored)
        return NULL;
    const char *id = json_string_value(json_object_get(stored, "id"));
    json_t *profile = json_pack("{ss++}", "url", request->base_url, "/p/", id);
    make_fixes_commands(request, stored);
    say_what_modules_need(request, stored);
    json_object_del(stored, MODULE_FACTS);
    json_object_update_missing(profile, stored);
    return profile;
}

bool api_reply_created(Request *request, const char *id, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_open(request->app->store);
    ProfileRef ref;
    g_autoptr(json_t) profile = snapshot_find(snapshot, id, &ref, error)
                                    ? describe(request, snapshot, ref, DESCRIBE_BRIEFLY, error)
                                    : NULL;
    if (!profile)
        return false;
    reply_json(request, MHD_HTTP_CREATED, json_incref(profile));
    reply_header(request, MHD_HTTP_HEADER_LOCATION,
                 json_string_value(json_object_get(profile, "url")));
    return true;
}

/* A cursor is "TIME_KEY" of the last profile on the page before. */
static bool parse_cursor(const char *text, ProfileRef *ref, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, "_", -1);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_signed(parts[0], 10, INT64_MIN, INT64_MAX, &ref->time, NULL) &&
            g_ascii_string_to_signed(parts[1], 10, 0, INT64_MAX, &ref->key, NULL)) ||
           fail(error, ERROR_BAD_PARAMETER, "cursor: \"%s\" is not the `next` of an earlier page",
                text);
}

static json_t *describe_page(const Request *request, const Selected *selected, unsigned limit,
                             GError **error) {
    g_autoptr(json_t) profiles = json_array();
    for (uint32_t i = 0; i < MIN(selected->refs.count, limit); i++) {
        json_t *profile =
            describe(request, selected->snapshot, selected->refs.at[i], DESCRIBE_BRIEFLY, error);
        if (!profile)
            return NULL;
        json_array_append_new(profiles, profile);
    }
    json_t *next = json_null();
    if (selected->refs.count > limit) {
        ProfileRef last = selected->refs.at[limit - 1];
        next = json_sprintf("%" PRId64 "_%" PRId64, last.time, last.key);
    }
    return json_pack("{sO so}", "profiles", profiles, "next", next);
}

bool api_list_profiles(Request *request, GError **error) {
    unsigned limit = DEFAULT_PAGE;
    const char *cursor = NULL, *text = NULL;
    ProfileRef after;
    if (!request_number(request, "limit", 1, MAX_PAGE, &limit, error) ||
        !request_text(request, "q", &text, error) ||
        !request_text(request, "cursor", &cursor, error) ||
        (cursor && !parse_cursor(cursor, &after, error)))
        return false;
    g_autoptr(Selected) selected =
        select_page(request, (Page){limit + 1, cursor ? &after : NULL, text}, error);
    json_t *page = selected ? describe_page(request, selected, limit, error) : NULL;
    return page && reply_json(request, MHD_HTTP_OK, page);
}

static json_t *describe_named(Request *request, Snapshot *snapshot, Description depth,
                              ProfileRef *ref, GError **error) {
    bool found = request_check_parameters(request, error) &&
                 snapshot_find(snapshot, request->argument, ref, error);
    return found ? describe(request, snapshot, *ref, depth, error) : NULL;
}

bool api_get_profile(Request *request, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_open(request->app->store);
    ProfileRef ref;
    json_t *profile = describe_named(request, snapshot, DESCRIBE_FULLY, &ref, error);
    return profile && reply_json(request, MHD_HTTP_OK, profile);
}

static bool send_piece(void *out, const void *data, size_t size, G_GNUC_UNUSED GError **error) {
    return fwrite(data, 1, size, out) == size;
}

static bool send_expanded(const void *original, FILE *out) {
    g_autoptr(GError) error = NULL;
    bool sent = original_expand(original, send_piece, out, &error);
    if (error)
        log_line("cannot send an original: %s", error->message);
    return sent;
}

static void free_original(void *original) {
    original_clear(original);
    g_free(original);
}

/* Takes over `original`. */
static bool reply_original(Request *request, Original original, GError **error) {
    if (!original.is_compressed)
        return reply_file(request, original.fd, error);
    Producer producer = {send_expanded, g_memdup2(&original, sizeof original), free_original};
    return reply_stream(request, "application/octet-stream", producer, error);
}

bool api_get_original(Request *request, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_open(request->app->store);
    ProfileRef ref;
    g_autoptr(json_t) profile = describe_named(request, snapshot, DESCRIBE_BRIEFLY, &ref, error);
    Original original = NO_ORIGINAL;
    if (!profile || !original_open(snapshot, ref, &original, error) ||
        !reply_original(request, original, error))
        return false;
    reply_as_download(request, "attachment", json_string_value(json_object_get(profile, "name")));
    return true;
}
