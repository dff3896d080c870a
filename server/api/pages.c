/* The dashboard: one page, which reads the URL itself, and its assets. */
#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/assets.h"

#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

static const char *media_type_of(const char *path) {
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(path, types[i].suffix))
            return types[i].type;
    return "application/octet-stream";
}

static bool send_asset(Request *request, const char *path, GError **error) {
    const Asset *asset = assets;
    while (asset->path && !g_str_equal(asset->path, path))
        asset++;
    if (!asset->path)
        return fail(error, ERROR_NOT_FOUND, "there is nothing at %s", request->path);
    reply_static(request, MHD_HTTP_OK, media_type_of(path), asset->start,
                 (size_t)(asset->end - asset->start));
    reply_header(request, "Content-Security-Policy", PAGE_POLICY);
    reply_header(request, "Referrer-Policy", "same-origin");
    return true;
}

bool api_page(Request *request, GError **error) {
    return send_asset(request, "index.html", error);
}

bool api_asset(Request *request, GError **error) {
    return send_asset(request, request->argument, error);
}
