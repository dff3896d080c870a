/* The symbol store, which is also a debuginfod server. */
#include "storage/catalog/symbols.h"

#include <unistd.h>

#include "decoder/base/error.h"
#include "server/api/supply.h"

enum {
    DEFAULT_ROWS = 100,
    MAX_ROWS = 10000
};

/* The store knows a long id by its first 20 bytes, as perf does. */
static bool read_build_id(const Request *request, BuildId *id, GError **error) {
    g_autofree char *lower = g_ascii_strdown(request->argument, -1);
    g_strlcpy(id->hex, lower, sizeof id->hex);
    if (!build_id_is_valid(id->hex))
        return fail(error, ERROR_BAD_PARAMETER,
                    "build-id: \"%s\" is not a whole number of bytes in hex", request->argument);
    *id = build_id_from_hex(id->hex);
    return request_check_parameters(request, error);
}

static void describe_missing(const Request *request, json_t *module) {
    supply_advise(request, json_string_value(json_object_get(module, "profile")), module);
    json_object_del(module, "key");
    json_object_del(module, "has_executable");
}

bool api_missing_symbols(Request *request, GError **error) {
    unsigned limit = DEFAULT_ROWS;
    if (!request_number(request, "limit", 1, MAX_ROWS, &limit, error) ||
        !request_check_parameters(request, error))
        return false;
    if (!gate_enter(&request->app->queries, error))
        return false;
    json_t *missing = store_missing_symbols(request->app->store, limit, error);
    gate_leave(&request->app->queries);
    for (size_t i = 0; i < json_array_size(missing); i++)
        describe_missing(request, json_array_get(missing, i));
    return missing && reply_json(request, MHD_HTTP_OK, json_pack("{so}", "missing", missing));
}

bool api_get_symbols(Request *request, GError **error) {
    BuildId id;
    json_t *files = read_build_id(request, &id, error)
                        ? store_describe_symbols(request->app->store, id.hex, error)
                        : NULL;
    return files && reply_json(request, MHD_HTTP_OK,
                               json_pack("{ss so}", "build_id", id.hex, "files", files));
}

bool api_delete_symbols(Request *request, GError **error) {
    BuildId id;
    if (!read_build_id(request, &id, error) ||
        !store_delete_symbols(request->app->store, id.hex, error))
        return false;
    ingest_wake(request->app->ingest);
    return reply_no_content(request);
}

static bool serve_file(Request *request, SymbolKind kind, GError **error) {
    BuildId id;
    int fd = read_build_id(request, &id, error)
                 ? store_open_symbols(request->app->store, id.hex, kind, error)
                 : -1;
    if (fd < 0)
        return false;
    off_t length = lseek(fd, 0, SEEK_END);
    if (!reply_file(request, fd, error))
        return false;
    g_autofree char *size = g_strdup_printf("%jd", (intmax_t)length);
    reply_header(request, "X-DEBUGINFOD-SIZE", size);
    reply_as_download(request, "attachment", symbol_kind_name(kind));
    return true;
}

bool api_serve_executable(Request *request, GError **error) {
    return serve_file(request, SYMBOL_EXECUTABLE, error);
}

bool api_serve_debuginfo(Request *request, GError **error) {
    return serve_file(request, SYMBOL_DEBUG_FILE, error);
}
