#include "storage/db/stored_commands.h"

#include "decoder/model/pack.h"
#include "decoder/model/secrets.h"

/* A profile that cannot be read is left as it is. */
static void replace_in_packed(Db *db, const char *table, SqlValue key, const char *command) {
    g_autofree char *select = g_strdup_printf("SELECT packed FROM %s WHERE profile = ?", table);
    g_autoptr(GBytes) before = db_blob(db, SQL(select, key));
    g_autoptr(Profile) profile = before ? profile_unpack(before, NULL) : NULL;
    if (!profile || !profile->command)
        return;
    profile->names.entries.at[profile->command] = (NameEntry){command, (uint32_t)strlen(command)};
    g_autoptr(GBytes) after = profile_pack(profile);
    g_autofree char *update = g_strdup_printf("UPDATE %s SET packed = ? WHERE profile = ?", table);
    db_run(db, SQL(update, sql_blob(after), key));
}

void stored_commands_mask(Db *db) {
    const char *next = "SELECT id, key, has_original, command FROM profiles"
                       " CROSS JOIN summaries ON profile = key WHERE id > ? ORDER BY id LIMIT 1";
    g_autoptr(json_t) row = NULL;
    while (db_next_by_id(db, next, &row)) {
        g_autofree char *masked = mask_secrets(row_text(row, "command"));
        if (g_str_equal(masked, row_text(row, "command")))
            continue;
        g_autofree char *clean = text_clean(masked, strlen(masked));
        SqlValue key = sql_int(row_integer(row, "key"));
        db_run(db, SQL("UPDATE summaries SET command = ? WHERE profile = ?", sql_text(clean), key));
        if (row_integer(row, "has_original")) /* it is about to be decoded again */
            continue;
        replace_in_packed(db, "stacks", key, clean);
        replace_in_packed(db, "outlines", key, clean);
    }
}
