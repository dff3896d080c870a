/* The labels and events that a selection of profiles has. */
#include "server/api/api.h"
#include "server/api/common/selection.h"

/* An object with an array of values for each name. */
static json_t *labels_to_json(const LabelRows *labels) {
    json_t *object = json_object();
    for (uint32_t i = 0; i < labels->count; i++) {
        const LabelRow *label = &labels->at[i];
        if (!json_object_get(object, label->name))
            json_object_set_new(object, label->name, json_array());
        json_array_append_new(json_object_get(object, label->name), json_string(label->value));
    }
    return object;
}

static json_t *events_to_json(const EventCounts *events) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < events->count; i++)
        json_array_append_new(list, json_pack("{ss so}", "name", events->at[i].name, "profiles",
                                              count_to_json(events->at[i].profiles)));
    return list;
}

bool api_list_labels(Request *request, GError **error) {
    bool is_series = false;
    if (!read_source(request, "", &is_series, error))
        return false;
    if (is_series)
        return api_series_labels(request, error);
    g_autoptr(Selected) selected = select_every(request, error);
    g_auto(LabelRows) labels = {0};
    g_auto(EventCounts) events = {0};
    return selected && snapshot_labels(selected->snapshot, &selected->refs, &labels, error) &&
           snapshot_events(selected->snapshot, &selected->refs, &events, error) &&
           reply_json(request, MHD_HTTP_OK,
                      json_pack("{so so}", "labels", labels_to_json(&labels), "events",
                                events_to_json(&events)));
}
