/* Symbol files and attachments, each kept once under the SHA-256 of its content. A file stays while
 * the database refers to it or somebody holds it. */
#pragma once

#include "storage/store.h"

typedef struct {
    char hex[65]; /* empty for no file */
} FileHash;

typedef enum {
    FILE_IS_FRESH,
    FILE_IS_SETTLED, /* it will be offered again, so remember its hash by its inode and times */
} FileAge;

/* Makes a durable copy of `fd`, unless there is a whole one, and holds it. ERROR_DISK_FULL if the
 * copy would take the archive past its limit. */
bool store_keep_file(Store *store, int fd, FileAge age, FileHash *hash, GError **error);

/* Holds a file that is there already. False if it has gone. */
bool store_hold_file(Store *store, const FileHash *hash);

/* Ends a hold, and removes the file if nothing else wants it. */
void store_release_file(Store *store, const FileHash *hash);

/* A read-only descriptor; -1 if the file is missing or damaged. It counts as a use of the file. */
int store_open_file(Store *store, const FileHash *hash);
