/* Tokens, and the dashboard's sessions. Of their secrets only hashes are stored. */
#pragma once

#include "decoder/base/text.h"
#include "storage/catalog/catalog.h"
#include "storage/db/row_list.h"

/* Each includes those before it, except that reading does not include pushing. */
typedef enum {
    ROLE_NONE,
    ROLE_PUSH,
    ROLE_READ,
    ROLE_UPLOAD,
    ROLE_WRITE,
    ROLE_ADMIN,
} Role;

const char *role_name(Role role);
bool role_parse(const char *name, Role *role);
bool role_includes(Role role, Role needed);

#define ADMIN_NAME "admin"
#define ADMIN_TOKEN_FILE "admin-token"
#define SECRET_PREFIX "sy_" /* so that scanners, and people, know one when they see it */

enum {
    MAX_TOKEN_NAME = 64,
    SESSION_SECONDS = 30 * 24 * 3600,
};

typedef struct {
    char hex[65];
} SecretHash;

SecretHash secret_hash(const char *secret);

/* In a time that does not depend on them. */
bool secret_hashes_equal(const SecretHash *a, const SecretHash *b);

typedef struct {
    char name[MAX_TOKEN_NAME + 1]; /* empty if there is no token */
    Role role;
    SecretHash hash;
    int64_t created;  /* Unix seconds */
    bool unconfirmed; /* it came from a backup, and may have been revoked since */
} Token;

DEFINE_ROW_LIST(Tokens, Token)

/* A function that returns a secret returns NULL on failure. The caller frees the secret. */

/* The one in the data folder's admin-token, which is made if it is not there. */
char *store_admin_token(Store *store, GError **error);

/* ERROR_CONFLICT if the name is taken. */
char *store_add_token(Store *store, const char *name, Role role, GError **error);

/* By name. The admin token is not among them. */
bool store_tokens(Store *store, Tokens *tokens, GError **error);

/* Its sessions end with it. ERROR_NOT_FOUND if there is none. */
bool store_revoke_token(Store *store, const char *name, GError **error);

/* Revokes again what an older database, put back in its folder, would revive. Call it at start. */
bool store_repeat_revocations(Store *store, GError **error);

/* Makes a token from a backup work again. ERROR_NOT_FOUND if there is none. */
bool store_confirm_token(Store *store, const char *name, GError **error);

/* Leaves `token` alone if none has the hash. */
bool store_find_token(Store *store, const SecretHash *hash, Token *token, GError **error);

char *store_begin_session(Store *store, const SecretHash *token, GError **error);
bool store_end_session(Store *store, const char *secret, GError **error);

/* Gives the hash of the session's token; it is empty if the session is unknown or has expired. */
bool store_find_session(Store *store, const char *secret, SecretHash *token, GError **error);
