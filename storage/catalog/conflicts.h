/* Finds an upload's files that contradict another of the same build-id, in the symbol store or in
 * that upload. For storage/ only. */
#pragma once

#include "storage/catalog/decoded.h"
#include "storage/db/db.h"

enum {
    CONFLICT_WARNING_POSITION = -2 /* before `refresh-failed` and the decoder's warnings */
};

typedef struct Conflicts Conflicts;

/* Begins a transaction as store_begin_adding does, once the upload's files have been compared with
 * those that it will find stored. Other writers do not wait for the comparing. Fails by setting the
 * sticky error. */
Conflicts *conflicts_find_and_begin(const Decoded *decoded);

void conflicts_free(Conflicts *conflicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conflicts, conflicts_free)

/* If so, none of the upload's files with this build-id may be stored. */
bool conflicts_include(const Conflicts *conflicts, const char *build_id);

/* Fails with ERROR_CONFLICT if there are any. */
bool conflicts_check(const Conflicts *conflicts, bool stored_others, GError **error);

/* In the transaction: gives the profile a warning of them, if there are any. */
void conflicts_warn(const Conflicts *conflicts, Db *db, SqlValue profile);
