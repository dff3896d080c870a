/* A profile as replies show it. */
#pragma once

#include "server/api/common/app.h"

typedef enum {
    PROFILE_BRIEF,
    PROFILE_FULL, /* with threads, modules, files and the format's own details */
} ProfileView;

/* NULL on failure. */
json_t *profile_to_json(const Request *request, Snapshot *snapshot, ProfileRef ref,
                        ProfileView view, GError **error);

/* 200, with the full profile. */
bool reply_profile(Request *request, const char *id, GError **error);

/* 201, with the brief profile and its Location. */
bool reply_created_profile(Request *request, const char *id, GError **error);
