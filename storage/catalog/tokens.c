#include "storage/catalog/tokens.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "storage/db/store_private.h"

/* In the data folder: the hash of each revoked token, on a line. */
#define REVOKED_FILE "revoked-tokens"

enum {
    SECRET_BYTES = 20,
    MAX_TOKENS = 1000,
    SESSIONS_OF_A_TOKEN = 1000, /* past that, its oldest ends */
};

static const char *const role_names[] = {"none", "read", "upload", "write", "admin"};

const char *role_name(Role role) {
    return role_names[role];
}

bool role_parse(const char *name, Role *role) {
    for (Role each = ROLE_NONE; each <= ROLE_ADMIN; each++)
        if (g_str_equal(name, role_names[each])) {
            *role = each;
            return true;
        }
    return false;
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

static SecretHash hash_in(const json_t *row, const char *column) {
    SecretHash hash = {0};
    g_strlcpy(hash.hex, row_text(row, column), sizeof hash.hex);
    return hash;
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

static char *path_of(const Store *store, const char *name) {
    g_autofree char *folder = g_path_get_dirname(store->database_path);
    return g_build_filename(folder, name, NULL);
}

char *store_admin_token(Store *store, GError **error) {
    g_autofree char *path = path_of(store, ADMIN_TOKEN_FILE), *text = NULL;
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

char *store_add_token(Store *store, const char *name, Role role, GError **error) {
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
    db_run(db,
           SQL("INSERT INTO tokens (name, role, hash, created) VALUES (?, ?, ?, strftime('%s'))",
               sql_text(name), sql_text(role_name(role)), sql_text(hash.hex)));
    return store_end_write(store, error) ? g_steal_pointer(&secret) : NULL;
}

json_t *store_list_tokens(Store *store, GError **error) {
    json_t *rows = store_read_rows(
        store,
        SQL("SELECT name, role, strftime('%Y-%m-%dT%H:%M:%SZ', created, 'unixepoch') AS created,"
            " confirmed FROM tokens ORDER BY name"),
        error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(row, "confirmed", json_boolean(row_integer(row, "confirmed")));
    }
    return rows;
}

/* Fails by setting the sticky error. */
static SecretHash hash_of_token(Db *db, const char *name) {
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT hash FROM tokens WHERE name = ?", sql_text(name)));
    if (!row && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "there is no token of that name");
    return hash_in(row, "hash");
}

bool store_revoke_token(Store *store, const char *name, GError **error) {
    Db *db = store_begin_write(store);
    SecretHash hash = hash_of_token(db, name);
    db_run(db, SQL("DELETE FROM sessions WHERE token = ?", sql_text(hash.hex)));
    db_run(db, SQL("DELETE FROM tokens WHERE hash = ?", sql_text(hash.hex)));
    if (!store_end_write(store, error))
        return false;
    /* The token is revoked even if a full disk refuses this. */
    g_auto(Fd) list = openat(store->folder, REVOKED_FILE,
                             O_WRONLY | O_CREAT | O_APPEND | O_DSYNC | O_CLOEXEC, 0600);
    dprintf(list, "%s\n", hash.hex);
    return true;
}

bool store_repeat_revocations(Store *store, GError **error) {
    g_autofree char *path = path_of(store, REVOKED_FILE), *hashes = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &hashes, NULL, error))
        return false;
    /* It writes only if it must, as the disk may be full. */
    g_autoptr(json_t) revived = store_read_rows(
        store, SQL("SELECT 1 FROM tokens WHERE instr(?, hash)", sql_text(hashes)), error);
    if (!json_array_size(revived))
        return revived != NULL;
    /* Their sessions then stand for no token. */
    db_run(store_begin_write(store),
           SQL("DELETE FROM tokens WHERE instr(?, hash)", sql_text(hashes)));
    return store_end_write(store, error);
}

bool store_confirm_token(Store *store, const char *name, GError **error) {
    Db *db = store_begin_write(store);
    SecretHash hash = hash_of_token(db, name);
    db_run(db, SQL("UPDATE tokens SET confirmed = 1 WHERE hash = ?", sql_text(hash.hex)));
    return store_end_write(store, error);
}

bool store_find_token(Store *store, const SecretHash *hash, Token *token, GError **error) {
    g_autoptr(json_t) rows =
        store_read_rows(store, SQL("SELECT name, role, hash, confirmed FROM tokens"), error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        Token candidate = {.hash = hash_in(row, "hash"),
                           .unconfirmed = !row_integer(row, "confirmed")};
        g_strlcpy(candidate.name, row_text(row, "name"), sizeof candidate.name);
        if (role_parse(row_text(row, "role"), &candidate.role) &&
            secret_hashes_equal(hash, &candidate.hash))
            *token = candidate;
    }
    return rows != NULL;
}

char *store_begin_session(Store *store, const SecretHash *token, GError **error) {
    g_autofree char *secret = new_secret();
    SecretHash hash = secret_hash(secret);
    Db *db = store_begin_write(store);
    db_run(
        db,
        SQL("DELETE FROM sessions WHERE expires <= CAST(strftime('%s') AS INTEGER) OR hash IN ("
            " SELECT hash FROM sessions WHERE token = ? ORDER BY expires DESC LIMIT -1 OFFSET ?)",
            sql_text(token->hex), sql_int(SESSIONS_OF_A_TOKEN - 1)));
    db_run(db, SQL("INSERT INTO sessions VALUES (?, ?, strftime('%s') + ?)", sql_text(hash.hex),
                   sql_text(token->hex), sql_int(SESSION_SECONDS)));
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
    g_autoptr(json_t) rows = store_read_rows(store,
                                             SQL("SELECT token FROM sessions WHERE hash = ?"
                                                 " AND expires > CAST(strftime('%s') AS INTEGER)",
                                                 sql_text(hash.hex)),
                                             error);
    *token = hash_in(json_array_get(rows, 0), "token");
    return rows != NULL;
}
