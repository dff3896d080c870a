/* What users change about a profile after its upload. An unknown id is ERROR_NOT_FOUND. */
#pragma once

#include "storage/catalog/snapshot.h"
#include "storage/db/db.h"

/* Some of a profile's editable fields. The strings are borrowed. */
typedef struct {
    const char *name, *note; /* NULL where left out */
    bool has_pinned, pinned;
    Vec(LabelRow) labels; /* each name once; a NULL value stands for an absent label */
} ProfileFields;

typedef struct {
    ProfileFields change;
    ProfileFields expected; /* what the editor last saw */
    unsigned max_labels;
} ProfileEdit;

void profile_edit_clear(ProfileEdit *edit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileEdit, profile_edit_clear)

/* ERROR_CONFLICT, and no change at all, if an expected field has a value that is neither the
 * expected one nor the one being set. */
bool store_edit_profile(Store *store, const char *id, const ProfileEdit *edit, GError **error);

/* Removes its original too, and any file that only it used. */
bool store_delete_profile(Store *store, const char *id, GError **error);

/* The same, but a pinned profile stays, with ERROR_CONFLICT. */
bool store_delete_unless_pinned(Store *store, const char *id, GError **error);

/* The rest are parts of a transaction, for storage/ only. */

/* Fails by setting the sticky error. */
SqlValue profile_key(Db *db, const char *id);

/* store_may_orphan for the profile's original and for every file that it references. */
void store_may_orphan_objects_of(Store *store, SqlValue profile);

void store_forget_profile(Store *store, SqlValue key);
