/* Symbol files and attachments, each kept once under the SHA-256 of its content. A file stays while
 * the database references it or somebody holds it. */
#pragma once

#include "storage/catalog/catalog.h"
#include "storage/objects/file_hash.h"

typedef enum {
    FILE_IS_FRESH,
    FILE_IS_SETTLED, /* it will be offered again, so remember its hash by its inode and times */
} FileAge;

/* Makes a durable copy of `fd`, unless there is an intact one, and holds it. ERROR_DISK_FULL if the
 * copy would take the archive past its limit. */
bool store_keep_file(Store *store, int fd, FileAge age, FileHash *hash, GError **error);

/* The same for a settled file, but only if that is quick: it is small, was hashed before, and is
 * still in the data folder. */
bool store_hold_small_file(Store *store, int fd, FileHash *hash);

/* The hash of any file, which is read only if it has not been since it last changed. */
bool store_hash_file(Store *store, int fd, FileHash *hash);

/* Holds a file that is there already. False if it has gone, or cannot be held. */
bool store_hold_file(Store *store, const FileHash *hash);

/* Ends a hold, and removes the file if nothing else references or holds it. */
void store_release_file(Store *store, const FileHash *hash);

/* A read-only descriptor, which counts as a use of the file. It is -1 with no error if the file is
 * missing or damaged, and -1 with an error if that cannot be told for now. */
int store_open_file(Store *store, const FileHash *hash, GError **error);

/* The rest are for storage/ only. */

/* As store_open_file, but it hashes the file anew, and counts as no use. */
int store_verify_file(Store *store, const FileHash *hash, GError **error);

/* In bytes; 0 if the file is missing, or with an error. */
uint64_t store_file_size(Store *store, const FileHash *hash, GError **error);

/* For db_next_by_id: every file that the database references, but for indexes, which can be made
 * again. */
#define NEXT_FILE                                                                                  \
    "SELECT min(hash) AS id FROM (SELECT min(hash) AS hash FROM symbols WHERE hash > ?1"           \
    " UNION ALL SELECT min(hash) FROM lookups WHERE hash > ?1"                                     \
    " UNION ALL SELECT min(hash) FROM series_lookups WHERE hash > ?1"                              \
    " UNION ALL SELECT min(hash) FROM build_sources WHERE hash > ?1"                               \
    " UNION ALL SELECT min(hash) FROM attachments WHERE hash > ?1) AS firsts"
