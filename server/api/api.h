/* The handlers behind the routes, and what they work on. */
#pragma once

#include "server/api/gate.h"
#include "server/http/meter.h"
#include "server/http/reply.h"
#include "server/http/router.h"
#include "server/ingest/upload.h"
#include "storage/catalog/snapshot.h"

struct App {
    Store *store;
    Ingest *ingest;
    unsigned max_profiles; /* that one query merges */
    uint64_t query_seconds;
    char **source_paths; /* may be NULL */
    Meter *meter;

    /* Both bound memory. An export keeps its result for as long as its client takes to read it, so
     * it is counted apart, where it holds up no other query. */
    Gate queries, exports;
};

/* Sets up the gates, once `query_seconds` is set. */
static inline void app_limit_queries(App *app, unsigned most) {
    int64_t patience = (int64_t)app->query_seconds * G_USEC_PER_SEC / 3;
    gate_init(&app->queries, most, patience, "queries");
    gate_init(&app->exports, most, patience, "exports");
}

extern const Route api_routes[];

Handler api_upload, api_list_uploads, api_cancel_upload;
Handler api_list_profiles, api_get_profile, api_get_original;
Handler api_attach, api_hold_refresh, api_release_refresh;
Handler api_missing_symbols, api_get_symbols, api_delete_symbols;
Handler api_serve_executable, api_serve_debuginfo;
Handler api_edit_profile, api_delete_profile, api_list_labels;
Handler api_top, api_flame, api_function, api_timeline, api_diff, api_trend, api_search, api_export;
Handler api_page, api_asset, api_health, api_metrics;
Handler api_get_session, api_begin_session, api_end_session;
Handler api_list_tokens, api_add_token, api_revoke_token, api_confirm_token, api_backup;

/* 201, with the profile and its Location. */
bool api_reply_created(Request *request, const char *id, GError **error);
