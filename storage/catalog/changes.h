/* A log of recent changes, for storage/ only. Work that reads for a long time and then writes asks
 * it what any server has changed meanwhile. Each kind's changes are numbered from 1, without gaps
 * and in the order of their commits. */
#pragma once

#include "storage/db/db.h"

enum {
    KEPT_CHANGES = 10000 /* of each kind */
};

#define SYMBOLS_CHANGED "symbols" /* the subject is a build-id */
#define TOTALS_REPLACED "totals"  /* the subject is a profile's key */
#define NAMES_CHANGED "names"     /* rows of `functions`; there is no subject */

/* In a write transaction. */
void changes_note(Db *db, const char *kind, SqlValue subject);

/* The number of the latest change, or 0. */
int64_t changes_latest(Db *db, const char *kind);

/* The set of the subjects of the changes after `*serial`, which it moves past them. NULL if the log
 * no longer has them all, so that anything may have changed. */
GHashTable *changes_since(Db *db, const char *kind, int64_t *serial);
