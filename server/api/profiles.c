/* Listing profiles, and getting one or its original. */
#include <inttypes.h>

#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/profile_json.h"
#include "server/api/common/selection.h"
#include "server/base/log.h"
#include "storage/catalog/originals.h"
#include "storage/catalog/summary.h"

enum {
    DEFAULT_PAGE = 100,
    MAX_PAGE = 1000
};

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
        json_t *profile = profile_to_json(request, selected->snapshot, selected->refs.at[i],
                                          PROFILE_BRIEF, error);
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

bool api_get_profile(Request *request, GError **error) {
    return request_check_parameters(request, error) &&
           reply_profile(request, request->argument, error);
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
    g_auto(ProfileSummary) profile = {0};
    Original original = NO_ORIGINAL;
    if (!request_check_parameters(request, error) ||
        !snapshot_find(snapshot, request->argument, &ref, error) ||
        !snapshot_summary(snapshot, ref, &profile, error) ||
        !original_open(snapshot, ref, &original, error) ||
        !reply_original(request, original, error))
        return false;
    reply_as_download(request, "attachment", profile.name);
    return true;
}
