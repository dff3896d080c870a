#include "server/query/top.h"

#include "decoder/base/error.h"
#include "server/api/selection.h"
#include "server/export/export.h"
#include "server/export/top_table.h"

enum {
    DEFAULT_ROWS = 100
};

static json_t *ratio(uint64_t dividend, uint64_t divisor) {
    return divisor ? json_real((double)dividend / (double)divisor) : json_null();
}

static json_t *row_to_json(const Top *top, const TopRow *row, bool with_ratio) {
    json_t *object = json_pack("{ss ss* so so so}", "name", row->name, "module", row->module,
                               "samples", count_to_json(row->samples), "self",
                               count_to_json(row->self), "total", count_to_json(row->total));
    if (top->coverage.has_memory)
        json_object_set_new(object, "latency", count_to_json(row->latency));
    if (with_ratio) {
        json_object_set_new(object, "ratio",
                            ratio(row->self, row->divisor ? row->divisor->self : 0));
        json_object_set_new(object, "total_ratio",
                            ratio(row->total, row->divisor ? row->divisor->total : 0));
    }
    return object;
}

static json_t *top_to_json(const Top *top, const Top *divisor, unsigned limit) {
    json_t *reply = coverage_to_json(&top->coverage), *rows = json_array();
    if (divisor) {
        json_object_set_new(reply, "per", coverage_to_json(&divisor->coverage));
        json_object_set_new(reply, "ratio", ratio(top->coverage.weight, divisor->coverage.weight));
    }
    for (uint32_t i = 0; i < top->rows.count && (!limit || i < limit); i++)
        json_array_append_new(rows, row_to_json(top, &top->rows.at[i], divisor != NULL));
    json_object_set_new(reply, "rows", rows);
    return reply;
}

static bool reply_table(Request *request, TopTable table, bool as_csv, GError **error) {
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return fail_errno(error, "cannot write the table");
    (as_csv ? top_write_csv : top_write_text)(table, out);
    fclose(out);
    reply_text(request, MHD_HTTP_OK, (as_csv ? top_csv_export : top_text_export).media_type,
               g_string_new_len(text, (gssize)size));
    reply_as_download(request, "inline", as_csv ? "top.csv" : "top.txt");
    return true;
}

bool api_top(Request *request, GError **error) {
    const char *by = "function", *format = "json", *per = NULL;
    unsigned limit = DEFAULT_ROWS;
    if (!request_text(request, "by", &by, error) ||
        !request_text(request, "format", &format, error) ||
        !request_text(request, "per", &per, error) ||
        !request_number(request, "limit", 0, INT_MAX, &limit, error))
        return false;
    if (!g_strv_contains((const char *[]){"json", "text", "csv", NULL}, format))
        return fail(error, ERROR_BAD_PARAMETER, "format: \"%s\" is not json, text or csv", format);
    g_autoptr(Selected) selected = select_for_query(request, error);
    if (!selected)
        return false;
    Query query = selected->asked.query;
    query.per = per;
    g_autoptr(Top) top = top_build(&selected->selection, &query, by, error);
    g_autoptr(Top) divisor = NULL;
    if (top && per) {
        query.event = per;
        query.per = top->coverage.event;
        if (!(divisor = top_build(&selected->selection, &query, by, error)))
            return false;
        top_divide(top, divisor);
    }
    if (!top)
        return false;
    return g_str_equal(format, "json")
               ? reply_json(request, MHD_HTTP_OK, top_to_json(top, divisor, limit))
               : reply_table(request, (TopTable){top, divisor, limit}, g_str_equal(format, "csv"),
                             error);
}
