#include "server/api/api.h"

const Route api_routes[] = {
    {"GET", "/", api_page},
    {"GET", "/p/*", api_page},
    {"GET", "/merged", api_page},
    {"GET", "/compare", api_page},
    {"GET", "/history", api_page},
    {"GET", "/symbols", api_page},
    {"GET", "/assets/**", api_asset},
    {"GET", "/healthz", api_health},

    /* curl appends the file's name to some URLs and not to others. */
    {"PUT", "/", api_upload},
    {"PUT", "/*", api_upload},
    {"PUT", "/api/v1/profiles", api_upload},
    {"PUT", "/api/v1/profiles/", api_upload},
    {"PUT", "/api/v1/profiles/*", api_upload},
    {"POST", "/api/v1/profiles", api_upload},
    {"GET", "/api/v1/uploads", api_list_uploads},

    {"GET", "/api/v1/profiles", api_list_profiles},
    {"GET", "/api/v1/profiles/*", api_get_profile},
    {"PATCH", "/api/v1/profiles/*", api_edit_profile},
    {"DELETE", "/api/v1/profiles/*", api_delete_profile},
    {"GET", "/api/v1/profiles/*/original", api_get_original},
    {"PUT", "/api/v1/profiles/*/files", api_attach},
    {"GET", "/api/v1/labels", api_list_labels},

    {"GET", "/api/v1/symbols/missing", api_missing_symbols},
    {"GET", "/api/v1/symbols/*", api_get_symbols},
    {"DELETE", "/api/v1/symbols/*", api_delete_symbols},
    {"GET", "/buildid/*/executable", api_serve_executable},
    {"GET", "/buildid/*/debuginfo", api_serve_debuginfo},

    {"GET", "/api/v1/top", api_top},
    {"GET", "/api/v1/flame", api_flame},
    {"GET", "/api/v1/function", api_function},
    {"GET", "/api/v1/timeline", api_timeline},
    {"GET", "/api/v1/diff", api_diff},
    {"GET", "/api/v1/trend", api_trend},
    {"GET", "/api/v1/search", api_search},
    {"GET", "/api/v1/export", api_export},
    {0},
};
