/* The tags that a query's samples have. */
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/query/tag_totals.h"

enum {
    DEFAULT_LIMIT = 100
};

static json_t *total_to_json(const char *name, const TagTotal *total) {
    return json_pack("{ss so so}", name, total->text, "samples", count_to_json(total->samples),
                     "weight", count_to_json(total->weight));
}

static json_t *key_to_json(const TagKey *key, unsigned limit) {
    json_t *object = total_to_json("key", &key->total), *values = json_array();
    for (uint32_t i = 0; i < MIN(key->values.count, limit); i++)
        json_array_append_new(values, total_to_json("value", &key->values.at[i]));
    json_object_set_new(object, "value_count", json_integer(key->values.count));
    json_object_set_new(object, "values", values);
    return object;
}

bool api_tags(Request *request, GError **error) {
    unsigned limit = DEFAULT_LIMIT;
    bool with_ids = false;
    if (!request_number(request, "limit", 1, 1000, &limit, error) ||
        !request_flag(request, "ids", &with_ids, error))
        return false;
    g_autoptr(Selected) selected = select_for_query(request, error);
    if (!selected)
        return false;
    selected_keep_tags(selected, with_ids);
    if (selected->series)
        selected->series->division.needs = NEEDS_THREADS;
    g_autoptr(TagTotals) totals = tag_totals_build(selected->input, &selected->asked.query, error);
    if (!totals)
        return false;
    json_t *reply = coverage_to_json(&totals->coverage), *keys = json_array();
    for (uint32_t i = 0; i < MIN(totals->keys.count, limit); i++)
        json_array_append_new(keys, key_to_json(&totals->keys.at[i], limit));
    json_object_set_new(reply, "key_count", json_integer(totals->keys.count));
    json_object_set_new(reply, "tags", keys);
    return reply_json(request, MHD_HTTP_OK, reply);
}
