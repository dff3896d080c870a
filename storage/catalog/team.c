#include "storage/catalog/team.h"

#include <errno.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "storage/catalog/tokens.h"
#include "storage/db/store_private.h"

static bool has_team_row(Store *store, bool *found, GError **error) {
    g_autoptr(json_t) rows = store_read_rows(store, SQL("SELECT since FROM team"), error);
    *found = json_array_size(rows) > 0;
    return rows != NULL;
}

bool store_is_team(Store *store, bool *is_team, GError **error) {
    /* The file still tells when the database is from before the folder was a team's. */
    *is_team = faccessat(store->folder, ADMIN_TOKEN_FILE, F_OK, 0) == 0;
    return *is_team || has_team_row(store, is_team, error);
}

bool store_set_team(Store *store, bool is_team, GError **error) {
    if (!is_team && unlinkat(store->folder, ADMIN_TOKEN_FILE, 0) != 0 && errno != ENOENT)
        return fail_errno(error, "cannot remove " ADMIN_TOKEN_FILE " from the data folder");
    bool was_team = false;
    if (!has_team_row(store, &was_team, error))
        return false;
    if (was_team == is_team)
        return true;
    db_run(store_begin_write(store),
           SQL(is_team ? "INSERT INTO team SELECT coalesce(max(key), 0) FROM profiles"
                       : "DELETE FROM team"));
    return store_end_write(store, error);
}

bool store_check_uploader(Store *store, const char *id, const char *name, GError **error) {
    g_autoptr(json_t) rows =
        store_read_rows(store,
                        SQL("SELECT 1 FROM profiles WHERE id = ?1 AND uploader IS ?2"
                            " AND (?2 IS NOT NULL OR key > (SELECT since FROM team))",
                            sql_text(id), sql_text(name)),
                        error);
    return rows && (json_array_size(rows) ||
                    fail(error, ERROR_FORBIDDEN,
                         "the role `upload` may add files only to its own uploads; use the token "
                         "that sent this profile, or one with the role `write`"));
}
