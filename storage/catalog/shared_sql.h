/* Parts of statements and transactions that several of the catalog's modules use. */
#pragma once

#include "storage/catalog/snapshot.h"
#include "storage/db/db.h"

struct Snapshot {
    Store *store;
    Db *db;
};

ProfileRef ref_of(const json_t *row);

/* Their keys as a JSON array, for json_each. The caller frees it. */
char *refs_to_json(const ProfileRefs *refs);

#define STORE_ORIGINS "('store', 'debuginfod')"

void store_may_orphan_files_of(Store *store, SqlValue profile);

typedef enum {
    REFRESH_MUST_IMPROVE,
    REFRESH_MAY_WORSEN,
} RefreshRule;

/* Fails by setting the sticky error. */
SqlValue profile_key(Db *db, const char *id);

/* Parts of transactions that other files make. */
void store_forget_profile(Store *store, SqlValue key);
void refresh_request(Db *db, SqlValue key, RefreshRule rule);

/* A condition on a row of `modules`. With a build-id it holds only while some file is missing: with
 * all of them there, nothing can be done about the last unnamed addresses. */
#define MODULE_LACKS_A_FILE                                                                        \
    "(unnamed_samples OR cut_samples OR symbols IS NULL) AND (build_id IS NULL OR EXISTS ("        \
    " SELECT 1 FROM lookups WHERE lookups.profile = modules.profile"                               \
    " AND lookups.build_id = modules.build_id AND hash IS NULL"                                    \
    " AND NOT EXISTS (SELECT 1 FROM symbols WHERE symbols.build_id = lookups.build_id"             \
    "  AND symbols.kind = lookups.kind AND is_stored(symbols.hash)"                                \
    "  AND (has_symbols OR symbols.kind != 'kallsyms'))))"
