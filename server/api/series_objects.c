/* Giving up a damaged object of series. */
#include "server/api/api.h"
#include "server/base/log.h"
#include "storage/objects/keys.h"
#include "storage/series/salvage.h"

bool api_give_up_series_object(Request *request, GError **error) {
    g_autofree char *key = g_strconcat(SERIES_PREFIX, request->argument, NULL);
    if (!request_check_parameters(request, error) ||
        !series_object_give_up(request->app->store, key, error))
        return false;
    log_line("gave up the damaged %s", key);
    return reply_no_content(request);
}
