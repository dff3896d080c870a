/* The handle that every operation on the archive takes. store.h opens and closes it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

/* A profile's public name. */
typedef struct {
    char text[11];
} ProfileId;

/* An empty, nameless file on the archive's disk, or -1. */
int store_scratch_file(Store *store, GError **error);

/* The path of a small file beside the database, such as the admin's token. The caller frees it. */
char *store_path_of(const Store *store, const char *name);

typedef struct {
    uint64_t database_bytes, file_bytes, free_bytes;
} DiskUsage;

bool store_measure_disk(Store *store, DiskUsage *usage, GError **error);
