#include "server/api/api.h"

const Route api_routes[] = {
    /* The pages hold no data, and must open without the cookie, which outside links lack. */
    {"GET", "/", ROLE_NONE, api_page},
    {"GET", "/p/*", ROLE_NONE, api_page},
    {"GET", "/merged", ROLE_NONE, api_page},
    {"GET", "/compare", ROLE_NONE, api_page},
    {"GET", "/history", ROLE_NONE, api_page},
    {"GET", "/symbols", ROLE_NONE, api_page},
    {"GET", "/assets/**", ROLE_NONE, api_asset},
    {"GET", "/healthz", ROLE_NONE, api_health},
    {"GET", "/metrics", ROLE_READ, api_metrics},

    {"GET", "/api/v1/session", ROLE_NONE, api_get_session},
    {"POST", "/api/v1/session", ROLE_READ, api_begin_session},
    {"DELETE", "/api/v1/session", ROLE_NONE, api_end_session},
    {"GET", "/api/v1/tokens", ROLE_ADMIN, api_list_tokens},
    {"PUT", "/api/v1/tokens/*", ROLE_ADMIN, api_add_token},
    {"DELETE", "/api/v1/tokens/*", ROLE_ADMIN, api_revoke_token},
    {"PUT", "/api/v1/tokens/*/confirmed", ROLE_ADMIN, api_confirm_token},
    {"GET", "/api/v1/backup", ROLE_ADMIN, api_backup},

    /* curl appends the file's name to some URLs and not to others. */
    {"PUT", "/", ROLE_UPLOAD, api_upload},
    {"PUT", "/*", ROLE_UPLOAD, api_upload},
    {"PUT", "/api/v1/profiles", ROLE_UPLOAD, api_upload},
    {"PUT", "/api/v1/profiles/", ROLE_UPLOAD, api_upload},
    {"PUT", "/api/v1/profiles/*", ROLE_UPLOAD, api_upload},
    {"POST", "/api/v1/profiles", ROLE_UPLOAD, api_upload},
    {"GET", "/api/v1/uploads", ROLE_READ, api_list_uploads},
    {"DELETE", "/api/v1/uploads/*", ROLE_UPLOAD, api_cancel_upload},

    {"PUT", "/api/v1/series", ROLE_UPLOAD, api_push_file},
    {"PUT", "/api/v1/series/*", ROLE_UPLOAD, api_push_file},

    {"GET", "/api/v1/profiles", ROLE_READ, api_list_profiles},
    {"GET", "/api/v1/profiles/*", ROLE_READ, api_get_profile},
    {"PATCH", "/api/v1/profiles/*", ROLE_WRITE, api_edit_profile},
    {"DELETE", "/api/v1/profiles/*", ROLE_WRITE, api_delete_profile},
    {"GET", "/api/v1/profiles/*/original", ROLE_WRITE, api_get_original},
    {"PUT", "/api/v1/profiles/*/files", ROLE_UPLOAD, api_attach},
    {"PUT", "/api/v1/profiles/*/hold", ROLE_UPLOAD, api_hold_refresh},
    {"DELETE", "/api/v1/profiles/*/hold", ROLE_UPLOAD, api_release_refresh},
    {"GET", "/api/v1/labels", ROLE_READ, api_list_labels},

    {"GET", "/api/v1/symbols/missing", ROLE_READ, api_missing_symbols},
    {"GET", "/api/v1/symbols/*", ROLE_READ, api_get_symbols},
    {"DELETE", "/api/v1/symbols/*", ROLE_ADMIN, api_delete_symbols},
    {"GET", "/buildid/*/executable", ROLE_WRITE, api_serve_executable},
    {"GET", "/buildid/*/debuginfo", ROLE_WRITE, api_serve_debuginfo},

    {"GET", "/api/v1/top", ROLE_READ, api_top},
    {"GET", "/api/v1/flame", ROLE_READ, api_flame},
    {"GET", "/api/v1/function", ROLE_READ, api_function},
    {"GET", "/api/v1/timeline", ROLE_READ, api_timeline},
    {"GET", "/api/v1/tags", ROLE_READ, api_tags},
    {"GET", "/api/v1/diff", ROLE_READ, api_diff},
    {"GET", "/api/v1/trend", ROLE_READ, api_trend},
    {"GET", "/api/v1/search", ROLE_READ, api_search},
    {"GET", "/api/v1/changes", ROLE_READ, api_changes},
    {"GET", "/api/v1/export", ROLE_READ, api_export},
    {0},
};
