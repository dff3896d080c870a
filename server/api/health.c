#include "server/api/api.h"

bool api_health(Request *request, G_GNUC_UNUSED GError **error) {
    return reply_text(request, MHD_HTTP_OK, "text/plain; charset=utf-8", g_string_new("ok\n"));
}
