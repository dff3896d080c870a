#include "server/query/top.h"

#include "decoder/base/error.h"
#include "server/api/selection.h"

enum {
    DEFAULT_ROWS = 100
};

static json_t *row_to_json(const Top *top, const TopRow *row) {
    json_t *object = json_pack("{ss ss* sI sI sI}", "name", row->name, "module", row->module,
                               "samples", (json_int_t)row->samples, "self", (json_int_t)row->self,
                               "total", (json_int_t)row->total);
    if (top->coverage.has_memory)
        json_object_set_new(object, "latency",
                            json_integer((json_int_t)MIN(row->latency, INT64_MAX)));
    return object;
}

bool api_top(Request *request, GError **error) {
    const char *by = "function", *format = "json";
    unsigned limit = DEFAULT_ROWS;
    if (!request_text(request, "by", &by, error) ||
        !request_text(request, "format", &format, error) ||
        !request_number(request, "limit", 0, INT_MAX, &limit, error))
        return false;
    if (!g_str_equal(format, "json"))
        return fail(error, ERROR_BAD_PARAMETER, "format: \"%s\" is not json", format);
    g_autoptr(Selected) selected = select_for_query(request, error);
    g_autoptr(Top) top =
        selected ? top_build(&selected->selection, &selected->query, by, error) : NULL;
    if (!top)
        return false;
    json_t *reply = coverage_to_json(&top->coverage), *rows = json_array();
    for (uint32_t i = 0; i < top->rows.count && (!limit || i < limit); i++)
        json_array_append_new(rows, row_to_json(top, &top->rows.at[i]));
    json_object_set_new(reply, "rows", rows);
    return reply_json(request, MHD_HTTP_OK, reply);
}
