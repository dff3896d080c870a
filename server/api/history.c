/* `trend` and `search`, which answer from stored totals. */
#include "storage/catalog/history.h"

#include "decoder/model/family.h"
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/base/time_json.h"

enum {
    DEFAULT_ROWS = 100
};

/* The caller frees `*selected`, after the result. */
static History *select_history(Request *request, Selected **selected, GError **error) {
    const char *event = NULL;
    *selected = request_text(request, "event", &event, error) ? select_every(request, error) : NULL;
    return *selected ? history_open((*selected)->snapshot, &(*selected)->refs, event, error) : NULL;
}

static json_t *reply_for(const History *history) {
    const HistoryCoverage *coverage = history_coverage(history);
    return json_pack("{ss? ss? si si}", "event", coverage->event, "unit", coverage->unit,
                     "profiles", coverage->profiles, "skipped", coverage->skipped);
}

static json_t *point_to_json(const TrendPoint *point) {
    return json_pack("{ss ss so so so so so so}", "profile", point->profile_id, "name",
                     point->profile_name, "time", time_to_json(point->ref.time), "duration",
                     point->duration > 0 ? json_real(point->duration) : json_null(), "labels",
                     json_loads(point->labels, 0, NULL), "self", count_to_json(point->self),
                     "total", count_to_json(point->total), "weight", count_to_json(point->weight));
}

bool api_trend(Request *request, GError **error) {
    bool is_series = false;
    if (!read_source(request, "", &is_series, error))
        return false;
    if (is_series)
        return api_series_trend(request, error);
    const char *name = NULL;
    if (!request_text(request, "name", &name, error))
        return false;
    g_autoptr(Selected) selected = NULL;
    g_autoptr(History) history = select_history(request, &selected, error);
    g_auto(TrendPoints) points = {0};
    if (!history || !history_trend(history, name, &points, error))
        return false;
    json_t *reply = reply_for(history), *list = json_array();
    for (uint32_t i = 0; i < points.count; i++)
        json_array_append_new(list, point_to_json(&points.at[i]));
    g_autofree char *family = name ? function_family(name) : NULL;
    json_object_set_new(reply, "family", family ? text_to_json(family) : json_null());
    json_object_set_new(reply, "points", list);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static json_t *family_to_json(const FoundFamily *family) {
    json_t *row = json_pack("{ss si}", "name", family->name, "profiles", family->profiles);
    if (!family->recorded_count)
        return row;
    json_t *names = json_array();
    for (uint32_t i = 0; i < MIN(family->recorded_count, MAX_LISTED_NAMES); i++)
        json_array_append_new(names, json_string(family->recorded_names[i]));
    json_object_set_new(row, "recorded_names", names);
    json_object_set_new(row, "recorded_count", json_integer(family->recorded_count));
    return row;
}

bool api_search(Request *request, GError **error) {
    bool is_series = false;
    if (!read_source(request, "", &is_series, error))
        return false;
    if (is_series)
        return api_series_search(request, error);
    const char *text = NULL;
    unsigned limit = DEFAULT_ROWS;
    if (!request_required(request, "q", &text, error) ||
        !request_number(request, "limit", 0, INT_MAX, &limit, error))
        return false;
    g_autoptr(Selected) selected = NULL;
    g_autoptr(History) history = select_history(request, &selected, error);
    g_auto(FoundFamilies) families = {0};
    uint32_t matches = 0;
    if (!history || !history_search(history, text, limit, &families, &matches, error))
        return false;
    json_t *reply = reply_for(history), *rows = json_array();
    for (uint32_t i = 0; i < families.count; i++)
        json_array_append_new(rows, family_to_json(&families.at[i]));
    json_object_set_new(reply, "matches", json_integer(matches));
    json_object_set_new(reply, "rows", rows);
    return reply_json(request, MHD_HTTP_OK, reply);
}
