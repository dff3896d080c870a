#include "storage/catalog/profiles.h"

#include "storage/catalog/conflicts.h"
#include "storage/catalog/derived.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/refreshes.h"
#include "storage/catalog/repair.h"
#include "storage/catalog/repeated_uploads.h"
#include "storage/catalog/symbols.h"
#include "storage/catalog/transaction.h"
#include "storage/catalog/usage.h"
#include "storage/objects/keys.h"

Spool *spool_create(Store *store, uint64_t expected, GError **error) {
    usage_update(store);
    return spool_new(store->folder, expected, error);
}

/* A repair copies the plain form. */
bool spool_settle(Store *store, Spool *spool, GError **error) {
    if (!lost_originals_contain(store, spool_checksum(spool)))
        spool_compress_if_small(spool);
    return spool_sync(spool, error);
}

static const char *first_form(const NewProfile *new) {
    static const char *const forms[] = {
        [SPOOL_UNTRIED] = "new", [SPOOL_PLAIN] = "plain", [SPOOL_COMPRESSED] = "zstd"};
    return new->keep_original ? forms[spool_form(new->original)] : NULL;
}

static void insert_labels(Db *db, SqlValue key, GHashTable *given, const Profile *profile) {
    const char *insert = "INSERT INTO labels VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
    GHashTableIter each;
    g_hash_table_iter_init(&each, given);
    for (gpointer name = NULL, value = NULL; g_hash_table_iter_next(&each, &name, &value);)
        db_run(db, SQL(insert, key, sql_text(name), sql_text(value)));
    for (uint32_t i = 0; i < profile->labels.count; i++)
        db_run(db, SQL(insert, key, sql_name(profile, profile->labels.at[i].key),
                       sql_name(profile, profile->labels.at[i].value)));
}

static void insert_profile(Db *db, const NewProfile *new, const Decoded *decoded,
                           const Conflicts *conflicts, const ProfileId *id) {
    bool stale = decoded_is_stale(decoded); /* before its own files count as a change */
    g_auto(AddedSymbols) added = {0};
    symbols_add_agreeing(decoded, conflicts, ORIGIN_STORE, &added);
    SqlValue key = sql_int(db_integer(
        db,
        SQL("INSERT INTO profiles (id, name, time, uploaded, size, has_original, connection_broke,"
            " uploader, original_form, checksum, given_event, given_unit)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
            sql_text(id->text), sql_text(new->name), sql_int(new->time), sql_now(),
            sql_count(spool_size(new->original)), sql_int(new->keep_original),
            sql_int(new->connection_broke), sql_text(decoded->uploader), sql_text(first_form(new)),
            sql_count(spool_checksum(new->original)), sql_text(new->event.name),
            sql_text(new->event.unit))));
    insert_labels(db, key, new->labels, decoded->profile);
    derived_insert(db, key, decoded);
    conflicts_warn(conflicts, db, key);
    if (stale)
        refresh_request(db, key, REFRESH_MUST_IMPROVE);
}

static bool keep_original(Store *store, Spool *spool, const ProfileId *id, GError **error) {
    ObjectKey key = original_key(id->text, spool_form(spool) == SPOOL_COMPRESSED);
    if (!spool_put(spool, store->objects, key.text, error))
        return false;
    if (spool_form(spool) == SPOOL_UNTRIED)
        repair_originals(store, id, spool_size(spool), spool_checksum(spool));
    return true;
}

/* `stored` becomes `id`, unless the upload is a repeat. */
static bool commit_profile(Store *store, const NewProfile *new, const Decoded *decoded,
                           const ProfileId *id, ProfileId *stored, GError **error) {
    g_autoptr(Conflicts) conflicts = conflicts_find_and_begin(decoded);
    Db *db = store_writer(store);
    SecretHash identity =
        repeated_upload_identity(new->idempotency_key, decoded->uploader, new->original);
    if (repeated_upload_find(db, &identity, stored))
        return store_end_write(store, error);
    *stored = *id;
    repeated_upload_expect(db, &identity, id);
    if (new->keep_original)
        holds_hand_over(store, db, id->text);
    insert_profile(db, new, decoded, conflicts, id);
    return decoded_commit(decoded, error);
}

bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error) {
    ProfileId own;
    g_strlcpy(own.text, random_name().text, sizeof own.text);
    if (!new->keep_original)
        return commit_profile(store, new, decoded, &own, id, error);
    if (!holds_take_to_store(store, own.text, spool_stored_size(new->original), error))
        return false;
    /* The original goes first: after a crash, one without a profile is only a leftover. */
    bool is_stored = keep_original(store, new->original, &own, error) &&
                     commit_profile(store, new, decoded, &own, id, error);
    /* The original stays if its profile was committed after all. */
    if (!is_stored || !g_str_equal(id->text, own.text))
        holds_release(store, (const char *[]){own.text}, 1);
    return is_stored;
}
