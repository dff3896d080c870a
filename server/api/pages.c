/* The dashboard: one page, which reads the URL itself, and its assets. The page names them under
 * /assets/RELEASE/, a hash of them all, so that browsers can keep them without asking again. */
#include <pthread.h>

#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/assets.h"
#include "server/http/access.h"

#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

#define PRELOAD "; rel=preload; as=fetch; crossorigin"

enum {
    RELEASE_DIGITS = 12
};

static char release[RELEASE_DIGITS + sizeof "/"];

static void name_release(void) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (const Asset *asset = assets; asset->path; asset++)
        g_checksum_update(checksum, (const uint8_t *)asset->start, asset->end - asset->start);
    g_snprintf(release, sizeof release, "%.*s/", RELEASE_DIGITS, g_checksum_get_string(checksum));
}

static const char *release_folder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_release);
    return release;
}

static const char *media_type_of(const char *path) {
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".png", "image/png"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(path, types[i].suffix))
            return types[i].type;
    return "application/octet-stream";
}

/* NULL if there is no such asset. */
static GString *text_of(const char *path) {
    const Asset *asset = assets;
    while (asset->path && !g_str_equal(asset->path, path))
        asset++;
    return asset->path ? g_string_new_len(asset->start, asset->end - asset->start) : NULL;
}

static void inline_imports(GString *sheet) {
    for (const Asset *asset = assets; asset->path; asset++) {
        g_autofree char *import = g_strdup_printf("@import \"%s\";", asset->path);
        if (!strstr(sheet->str, import))
            continue;
        g_autofree char *imported = g_strndup(asset->start, (size_t)(asset->end - asset->start));
        g_string_replace(sheet, import, imported, 1);
    }
}

static bool send_asset(Request *request, const char *path, GString *text) {
    reply_text(request, MHD_HTTP_OK, media_type_of(path), text);
    reply_header(request, "Content-Security-Policy", PAGE_POLICY);
    reply_header(request, "Referrer-Policy", "same-origin");
    return true;
}

/* So that the browser fetches a profile's data together with the scripts that will ask for it. */
static void announce_first_requests(Request *request, const char *id) {
    g_autofree char *escaped = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *links = g_strdup_printf(
        "</api/v1/profiles/%s>" PRELOAD ", </api/v1/flame?profile=%s>" PRELOAD, escaped, escaped);
    reply_header(request, "Link", links);
}

bool api_page(Request *request, G_GNUC_UNUSED GError **error) {
    GString *page = text_of("index.html");
    g_autofree char *folder = g_strconcat("/assets/", release_folder(), NULL);
    g_string_replace(page, "/assets/", folder, 0);
    if (!request->peer->is_owner)
        g_string_replace(page, "data-caller=\"owner\"", "data-caller=\"other\"", 1);
    send_asset(request, "index.html", page);
    if (request->argument && !request->parameters.count && request->caller.role >= ROLE_READ)
        announce_first_requests(request, request->argument);
    return true;
}

bool api_asset(Request *request, GError **error) {
    bool of_this_release = g_str_has_prefix(request->argument, release_folder());
    const char *path = request->argument + (of_this_release ? strlen(release_folder()) : 0);
    GString *text = text_of(path);
    if (!text)
        return fail(error, ERROR_NOT_FOUND, "there is nothing at %s", request->path);
    if (g_str_has_suffix(path, ".css"))
        inline_imports(text);
    send_asset(request, path, text);
    if (of_this_release)
        reply_as_unchanging(request);
    return true;
}
