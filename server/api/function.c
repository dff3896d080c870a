#include "server/query/function.h"

#include "server/api/sources.h"

enum {
    CONTEXT_LINES = 3,
    MAX_SOURCE_LINES = 5000,
    MAX_SOURCE_FILES = 16
};

static json_t *neighbours_to_json(const Shares *shares) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < shares->list.count; i++)
        json_array_append_new(list, json_pack("{ss so}", "name", shares->list.at[i].name, "total",
                                              count_to_json(shares->list.at[i].total)));
    return list;
}

/* Adds the `count` lines of one file, and that file's text around them. */
static void add_file(const Request *request, const Selected *selected, const Share *shares,
                     uint32_t count, bool with_text, json_t *lines, json_t *sources) {
    uint32_t first = MAX(shares[0].line, CONTEXT_LINES + 1) - CONTEXT_LINES;
    uint64_t last = MIN((uint64_t)shares[count - 1].line + CONTEXT_LINES,
                        (uint64_t)first + MAX_SOURCE_LINES - 1);
    json_t *text = with_text ? source_lines(request, selected, shares->name, first,
                                            (uint32_t)MIN(last, UINT32_MAX - 1))
                             : NULL;
    for (const Share *share = shares; share < shares + count; share++)
        json_array_append_new(lines,
                              json_pack("{ss sI so so sO*}", "file", share->name, "line",
                                        (json_int_t)share->line, "self", count_to_json(share->self),
                                        "total", count_to_json(share->total), "text",
                                        json_array_get(text, share->line - first)));
    if (text)
        json_array_append_new(sources, json_pack("{ss sI so}", "file", shares->name, "first_line",
                                                 (json_int_t)first, "text", text));
}

bool api_function(Request *request, GError **error) {
    const char *name = NULL;
    g_autoptr(Selected) selected =
        request_required(request, "name", &name, error) ? select_for_query(request, error) : NULL;
    g_autoptr(FunctionView) view =
        selected ? function_view(&selected->selection, &selected->asked.query, name, error) : NULL;
    if (!view)
        return false;
    json_t *lines = json_array(), *sources = json_array(),
           *reply = coverage_to_json(&view->tree->coverage);
    const Share *shares = view->lines.list.at;
    for (uint32_t start = 0, end = 0, files = 0; start < view->lines.list.count;
         start = end, files++) {
        while (end < view->lines.list.count && shares[end].name == shares[start].name)
            end++;
        add_file(request, selected, &shares[start], end - start, files < MAX_SOURCE_FILES, lines,
                 sources);
    }
    json_object_update_new(
        reply, json_pack("{ss so so so so so so so}", "name", view->whole.name, "self",
                         count_to_json(view->whole.self), "total", count_to_json(view->whole.total),
                         "self_samples", count_to_json(view->samples), "callers",
                         neighbours_to_json(&view->callers), "callees",
                         neighbours_to_json(&view->callees), "lines", lines, "sources", sources));
    return reply_json(request, MHD_HTTP_OK, reply);
}
