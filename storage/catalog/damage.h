/* Originals and symbol files that the database references and that are missing or damaged.
 *
 * One that is found damaged is marked so in the object store. From then on it is simply missing, to
 * this server and the next, and to a backup. */
#pragma once

#include "storage/catalog/catalog.h"
#include "storage/db/db.h"

/* Marks and logs the object that was opened as `fd`. */
void damage_mark(Store *store, const char *key, int fd, const char *cause);

/* Whether the profile's original is there, in either form. */
bool store_has_original(Store *store, const char *id);

/* A line that says what a missing file was for, and what to do. The caller frees it. */
char *damage_describe_original(Db *db, const char *id);
char *damage_describe_file(Db *db, const char *hash);

/* What to do about a missing original. */
const char *damage_fix_for_original(Db *db, const char *id);
