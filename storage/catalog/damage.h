/* Originals and symbol files that the database names and the disk no longer has whole.
 *
 * One that is found damaged is renamed NAME.damaged, where it stays until it is repaired or
 * deleted. From then on it is simply missing, to this server and the next, and to a backup. */
#pragma once

#include "storage/db/db.h"
#include "storage/store.h"

#define DAMAGED_SUFFIX ".damaged"

/* Renames and logs it, unless `name` is by now another file than `fd`. */
void damage_mark(Store *store, int folder, const char *name, int fd, const char *cause);

/* Removes the damaged copy of a file, if there is one. */
void damage_discard(Store *store, int folder, const char *name);

/* A line that says what a missing file was for, and what to do. The caller frees it. */
char *damage_describe_original(Db *db, const char *id);
char *damage_describe_file(Db *db, const char *hash);

/* What to do about a missing original. */
const char *damage_fix_for_original(Db *db, const char *id);

/* Adds to a profile's warnings one for each file of it that is missing. */
void damage_add_warnings(Store *store, Db *db, SqlValue key, json_t *warnings);
