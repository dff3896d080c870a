/* The indexes of debug files. Each is kept and checked as a symbol file is, and goes with the files
 * that it was made from. A backup leaves them out. */
#pragma once

#include "storage/catalog/files.h"

/* The contents that an index depends on. */
typedef struct {
    FileHash file, supplement; /* the latter may be empty */
    FileHash indexer;          /* the program that wrote it */
} IndexKey;

/* False means that a file of this size need not be hashed to look for its index. */
bool store_may_have_index(Store *store, uint64_t file_size, const FileHash *indexer);

/* A read-only descriptor. -1 if there is none, it is damaged, or the archive cannot be asked. */
int store_open_index(Store *store, const IndexKey *key);

/* Removes those whose files nothing refers to, as a crash during an upload leaves them. Call it
 * only while no file is held. */
bool store_drop_stray_indexes(Store *store, GError **error);

/* Keeps a copy of `fd`. ERROR_NOT_FOUND if the archive no longer has the key's files. */
bool store_keep_index(Store *store, const IndexKey *key, uint64_t file_size, int fd,
                      GError **error);
