/* The attachments of profiles.h. */
#include "decoder/base/error.h"
#include "storage/profiles.h"
#include "storage/store_private.h"

/* The checks here fail by setting the sticky error. */
static SqlValue attachable_key(Db *db, const char *id) {
    SqlValue key = profile_key(db, id);
    if (!db_integer(db, SQL("SELECT has_original FROM profiles WHERE key = ?", key)) && !db->error)
        error_set(
            &db->error, ERROR_CONFLICT,
            "this profile's original was not kept, so it cannot be decoded again; send the files "
            "first, or in one tar with the recording, and upload the recording again");
    return key;
}

bool store_check_attachable(Store *store, const char *id, GError **error) {
    Db *db = store_borrow_reader(store);
    attachable_key(db, id);
    bool attachable = db_check(db, error);
    store_return_reader(store, db);
    return attachable;
}

/* Says whether the recording has this very build-id. */
static bool check_against_recording(Db *db, SqlValue key, const char *path, bool is_elf,
                                    const char *build_id) {
    g_autoptr(json_t) module = db_row(
        db, SQL("SELECT build_id FROM modules WHERE profile = ? AND path = ? AND kind != 'jit'"
                " ORDER BY build_id IS ? DESC, build_id IS NULL DESC LIMIT 1",
                key, sql_text(path), sql_text(build_id)));
    const char *recorded = json_string_value(json_object_get(module, "build_id"));
    if (module && !is_elf)
        error_set(&db->error, ERROR_WRONG_FILE,
                  "%s was a program or library, and this file is not ELF", path);
    else if (recorded && !g_str_equal(recorded, build_id))
        error_set(&db->error, ERROR_WRONG_FILE,
                  "this is another build than the one that ran: the recording has build-id %s for "
                  "%s, and this file has %s",
                  recorded, path, *build_id ? build_id : "none");
    return recorded != NULL;
}

static void check_unambiguous(Db *db, SqlValue key, const char *path) {
    g_autoptr(json_t) files =
        db_row(db, SQL("SELECT count(*) AS count, group_concat(inode, ', ') AS inodes FROM ("
                       " SELECT DISTINCT inode FROM lookups WHERE profile = ? AND path = ?"
                       " AND kind = 'executable' AND build_id = '' ORDER BY position LIMIT 20)",
                       key, sql_text(path)));
    if (row_integer(files, "count") > 1)
        error_set(&db->error, ERROR_WRONG_FILE,
                  "different files ran from %s, with the inodes %s in that order; add &inode=N to "
                  "say which this is",
                  path, row_text(files, "inodes"));
}

/* Another build for the same place corrects the uploader's earlier word, whose names must go. */
static RefreshRule retract_other_builds(Db *db, SqlValue key, const Attachment *attachment,
                                        const char *build_id) {
    db_run(db,
           SQL("DELETE FROM attachments WHERE profile = ?1 AND path = ?2 AND inode = ?3"
               " AND build_id != ?4",
               key, sql_text(attachment->path), sql_count(attachment->inode), sql_text(build_id)));
    return !db->error && sqlite3_changes(db->connection) ? REFRESH_MAY_WORSEN
                                                         : REFRESH_MUST_IMPROVE;
}

/* A row for each thing that the file can do, so that a stripped copy displaces no symbols. */
static void insert_roles(Db *db, SqlValue key, const Attachment *attachment, const Arrival *file) {
    const struct {
        const char *name;
        bool is_played;
    } roles[] = {
        {"other", file->content != CONTENT_ELF},
        {"executable", file->has_code},
        {"symbols", file->has_symbols},
        {"debuginfo", file->has_dwarf},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (roles[i].is_played)
            db_run(db, SQL("INSERT OR REPLACE INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?)", key,
                           sql_text(attachment->path), sql_count(attachment->inode),
                           sql_text(roles[i].name), sql_text(file->build_id),
                           sql_text(file->hash.hex[0] ? file->hash.hex : NULL),
                           sql_text(attachment->uploader)));
}

bool store_attach(Store *store, const Attachment *given, const Arrival *file, GError **error) {
    Arrival in_store = {CONTENT_ELF, .build_id = given->build_id, .has_code = true};
    file = file ? file : &in_store;
    bool is_elf = file->content == CONTENT_ELF;
    Attachment attachment = *given;
    if (!is_elf && g_str_equal(attachment.path, KERNEL_PATH))
        attachment.path = KALLSYMS_PATH;

    Db *db = store_begin_adding(store);
    SqlValue key = attachable_key(db, attachment.profile);
    bool confirmed = check_against_recording(db, key, attachment.path, is_elf, file->build_id);
    store_may_orphan(store, SQL("SELECT hash FROM attachments WHERE profile = ? AND path = ?", key,
                                sql_text(attachment.path)));
    RefreshRule rule = REFRESH_MUST_IMPROVE;
    if (file->has_code && !confirmed) {
        if (!attachment.inode)
            check_unambiguous(db, key, attachment.path);
        rule = retract_other_builds(db, key, &attachment, file->build_id);
    }
    insert_roles(db, key, &attachment, file);
    refresh_request(db, key, rule);
    return store_end_write(store, error);
}
