#include "storage/catalog/tokens.h"

#include <fcntl.h>
#include <sys/random.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "storage/catalog/snapshot.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"
#include "storage/disk/log.h"
#include "storage/disk/syncs.h"

/* In the data folder: the hash of each revoked token, on a line. */
#define REVOKED_FILE "revoked-tokens"

enum {
    SECRET_BYTES = 20,
    MAX_TOKENS = 1000,
    SESSIONS_OF_A_TOKEN = 1000, /* past that, its oldest ends */
};

static const char *const role_names[] = {"none", "push", "read", "upload", "write", "admin"};

const char *role_name(Role role) {
    return role_names[role];
}

bool role_includes(Role role, Role needed) {
    return role >= needed && !(role == ROLE_READ && needed == ROLE_PUSH);
}

bool role_parse(const char *name, Role *role) {
    for (Role each = ROLE_NONE; each <= ROLE_ADMIN; each++)
        if (g_str_equal(name, role_names[each])) {
            *role = each;
            return true;
        }
    return false;
}

/* A proxy may join repeated headers with a comma, and a name is one segment of a path. */
bool is_user_name(const char *name) {
    if (!*name || strlen(name) > MAX_USER_NAME || !g_utf8_validate(name, -1, NULL) ||
        strpbrk(name, ",/"))
        return false;
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isgraph(g_utf8_get_char(at)) || g_unichar_isspace(g_utf8_get_char(at)))
            return false;
    return true;
}

const char *user_in_name(const char *name) {
    return g_str_has_prefix(name, USER_PREFIX) ? name + strlen(USER_PREFIX) : NULL;
}

bool token_has_expired(const Token *token) {
    return token->expires && token->expires <= sql_now().integer;
}

/* Our secrets are random and long, so a fast hash is as safe as a slow one. */
SecretHash secret_hash(const char *secret) {
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    SecretHash hash;
    g_strlcpy(hash.hex, hex, sizeof hash.hex);
    return hash;
}

bool secret_hashes_equal(const SecretHash *a, const SecretHash *b) {
    volatile int difference = 0;
    for (size_t i = 0; i < sizeof a->hex; i++)
        difference |= a->hex[i] ^ b->hex[i];
    return !difference;
}

static char *new_secret(void) {
    uint8_t bytes[SECRET_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("the kernel gives no random numbers");
    GString *secret = g_string_new(SECRET_PREFIX);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(secret, "%02x", bytes[i]);
    return g_string_free(secret, FALSE);
}

char *store_admin_token(Store *store, GError **error) {
    g_autofree char *path = store_path_of(store, ADMIN_TOKEN_FILE), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *secret = new_secret(), *line = g_strconcat(secret, "\n", NULL);
        if (!g_file_set_contents_full(path, line, -1,
                                      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                      0600, error))
            return NULL;
    }
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    const char *secret =
        g_strstrip(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    if (*secret && text_is_clean(secret, strlen(secret)))
        return g_strdup(secret);
    error_set(error, ERROR_MALFORMED,
              "%s must hold one line, the token; remove it to have a new one made", path);
    return NULL;
}

char *store_add_token(Store *store, const char *name, Role role, int64_t expires, GError **error) {
    g_autofree char *secret = new_secret();
    SecretHash hash = secret_hash(secret);
    Db *db = store_begin_write(store);
    if (db_integer(db, SQL("SELECT count(*) FROM tokens WHERE name = ?", sql_text(name))))
        error_set(&db->error, ERROR_CONFLICT,
                  "there is a token called \"%s\" already; revoke it first, or choose another name",
                  name);
    if (db_integer(db, SQL("SELECT count(*) FROM tokens")) >= MAX_TOKENS)
        error_set(&db->error, ERROR_CONFLICT,
                  "there are %d tokens, which is the limit; revoke one first", MAX_TOKENS);
    db_run(db, SQL("INSERT INTO tokens (name, role, hash, created, expires) VALUES (?, ?, ?, ?, ?)",
                   sql_text(name), sql_text(role_name(role)), sql_text(hash.hex), sql_now(),
                   sql_int(expires)));
    return store_end_write(store, error) ? g_steal_pointer(&secret) : NULL;
}

#define SELECT_TOKENS "SELECT name, role, hash, created, expires, confirmed FROM tokens"

static bool query_tokens(Store *store, Sql sql, Tokens *tokens, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_open(store);
    g_auto(DbCursor) row = db_query(snapshot->db, sql);
    while (db_next(&row)) {
        Token token = {.created = column_int(&row, 3),
                       .expires = column_int(&row, 4),
                       .unconfirmed = !column_int(&row, 5)};
        column_read(&row, 0, token.name, sizeof token.name);
        column_read(&row, 2, token.hash.hex, sizeof token.hash.hex);
        if (role_parse(column_text(&row, 1), &token.role))
            vec_push(tokens, token);
    }
    return db_check(snapshot->db, error);
}

bool store_tokens(Store *store, Tokens *tokens, GError **error) {
    return query_tokens(store, SQL(SELECT_TOKENS " ORDER BY name"), tokens, error);
}

/* Empty if the query has no row. */
static SecretHash query_hash(Db *db, Sql sql) {
    SecretHash hash = {0};
    g_auto(DbCursor) row = db_query(db, sql);
    if (db_next(&row))
        column_read(&row, 0, hash.hex, sizeof hash.hex);
    return hash;
}

/* Fails by setting the sticky error. */
static SecretHash hash_of_token(Db *db, const char *name) {
    SecretHash hash = query_hash(db, SQL("SELECT hash FROM tokens WHERE name = ?", sql_text(name)));
    if (!*hash.hex && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "there is no token of that name");
    return hash;
}

static bool list_as_revoked(Store *store, const SecretHash *hash, GError **error) {
    g_autofree char *path = store_path_of(store, REVOKED_FILE),
                    *line = g_strconcat(hash->hex, "\n", NULL);
    g_auto(Fd) list = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (list < 0 || !fd_write_all(list, line, strlen(line)) || fsync(list) != 0)
        return fail_errno(error, "cannot write " REVOKED_FILE);
    return sync_folder(store->folder->root, error);
}

bool store_revoke_token(Store *store, const char *name, GError **error) {
    Db *db = store_begin_write(store);
    SecretHash hash = hash_of_token(db, name);
    db_run(db, SQL("DELETE FROM sessions WHERE token = ?", sql_text(hash.hex)));
    db_run(db, SQL("DELETE FROM tokens WHERE hash = ?", sql_text(hash.hex)));
    if (!store_end_write(store, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (!list_as_revoked(store, &hash, &failure))
        store_log("the token \"%s\" is revoked, but an older database would revive it: %s", name,
                  failure->message);
    return true;
}

bool store_repeat_revocations(Store *store, GError **error) {
    g_autofree char *path = store_path_of(store, REVOKED_FILE), *hashes = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &hashes, NULL, error))
        return false;
    /* It writes only if it must, as the disk may be full. */
    g_auto(Tokens) tokens = {0};
    if (!store_tokens(store, &tokens, error))
        return false;
    bool any_is_back = false;
    for (uint32_t i = 0; i < tokens.count; i++)
        any_is_back |= strstr(hashes, tokens.at[i].hash.hex) != NULL;
    if (!any_is_back)
        return true;
    /* Their sessions then stand for no token. */
    Db *db = store_begin_write(store);
    for (uint32_t i = 0; i < tokens.count; i++)
        if (strstr(hashes, tokens.at[i].hash.hex))
            db_run(db, SQL("DELETE FROM tokens WHERE hash = ?", sql_text(tokens.at[i].hash.hex)));
    return store_end_write(store, error);
}

bool store_confirm_token(Store *store, const char *name, GError **error) {
    Db *db = store_begin_write(store);
    SecretHash hash = hash_of_token(db, name);
    db_run(db, SQL("UPDATE tokens SET confirmed = 1 WHERE hash = ?", sql_text(hash.hex)));
    return store_end_write(store, error);
}

static bool query_token(Store *store, Sql sql, Token *token, GError **error) {
    g_auto(Tokens) tokens = {0};
    if (!query_tokens(store, sql, &tokens, error))
        return false;
    if (tokens.count)
        *token = tokens.at[0];
    return true;
}

/* The time that this takes can tell of a hash, which is no help in finding its secret. */
bool store_find_token(Store *store, const SecretHash *hash, Token *token, GError **error) {
    return query_token(store, SQL(SELECT_TOKENS " WHERE hash = ?", sql_text(hash->hex)), token,
                       error);
}

bool store_find_named_token(Store *store, const char *name, Token *token, GError **error) {
    return query_token(store, SQL(SELECT_TOKENS " WHERE name = ?", sql_text(name)), token, error);
}

char *store_begin_session(Store *store, const SecretHash *token, GError **error) {
    g_autofree char *secret = new_secret();
    SecretHash hash = secret_hash(secret);
    Db *db = store_begin_write(store);
    db_run(db, SQL("DELETE FROM sessions WHERE expires <= ?1 OR (token = ?2 AND hash NOT IN ("
                   " SELECT hash FROM sessions WHERE token = ?2 ORDER BY expires DESC LIMIT ?3))",
                   sql_now(), sql_text(token->hex), sql_int(SESSIONS_OF_A_TOKEN - 1)));
    db_run(db,
           SQL("INSERT INTO sessions (hash, token, expires) VALUES (?, ?, ?)", sql_text(hash.hex),
               sql_text(token->hex), sql_seconds_from_now(SESSION_SECONDS)));
    return store_end_write(store, error) ? g_steal_pointer(&secret) : NULL;
}

bool store_end_session(Store *store, const char *secret, GError **error) {
    SecretHash hash = secret_hash(secret);
    db_run(store_begin_write(store),
           SQL("DELETE FROM sessions WHERE hash = ?", sql_text(hash.hex)));
    return store_end_write(store, error);
}

bool store_find_session(Store *store, const char *secret, SecretHash *token, GError **error) {
    SecretHash hash = secret_hash(secret);
    g_autoptr(Snapshot) snapshot = snapshot_open(store);
    *token =
        query_hash(snapshot->db, SQL("SELECT token FROM sessions WHERE hash = ? AND expires > ?",
                                     sql_text(hash.hex), sql_now()));
    return db_check(snapshot->db, error);
}
