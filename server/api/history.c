/* `trend` and `search`, which answer from stored totals. */
#include "storage/catalog/history.h"

#include "server/api/selection.h"

enum {
    DEFAULT_ROWS = 100
};

static Selected *select_span(Request *request, Span *span, GError **error) {
    Selected *selected =
        request_text(request, "event", &span->event, error) ? select_every(request, error) : NULL;
    if (selected)
        span->refs = &selected->refs;
    return selected;
}

bool api_trend(Request *request, GError **error) {
    const char *name = NULL;
    Span span = {0};
    g_autoptr(Selected) selected =
        request_required(request, "name", &name, error) ? select_span(request, &span, error) : NULL;
    json_t *trend = selected ? history_trend(selected->snapshot, span, name, error) : NULL;
    return trend && reply_json(request, MHD_HTTP_OK, trend);
}

bool api_search(Request *request, GError **error) {
    const char *text = NULL;
    unsigned limit = DEFAULT_ROWS;
    Span span = {0};
    if (!request_required(request, "q", &text, error) ||
        !request_number(request, "limit", 0, INT_MAX, &limit, error))
        return false;
    g_autoptr(Selected) selected = select_span(request, &span, error);
    json_t *found = selected ? history_search(selected->snapshot, span, text, limit, error) : NULL;
    return found && reply_json(request, MHD_HTTP_OK, found);
}
