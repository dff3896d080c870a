/* The symbol store: up to one executable, one debug file and one kallsyms for each build-id. */
#pragma once

#include "storage/catalog/decoded.h"

/* Adds the upload's files that have a build-id, and queues a refresh of the profiles that they can
 * improve. A stored file gives way only to one that adds what it lacks, because a build-id is easy
 * to copy. Gives {"symbols": [...], "refreshing": [the first 100 ids]}. If a file contradicts
 * another of its build-id, the rest are added and the result is ERROR_CONFLICT. */
json_t *store_add_symbols(Store *store, const Decoded *decoded, SymbolOrigin origin,
                          GError **error);

/* Removes a build-id's files, and refreshes without them. ERROR_NOT_FOUND if it has none. */
bool store_delete_symbols(Store *store, const char *build_id, GError **error);

/* An array that describes a build-id's files. */
json_t *store_describe_symbols(Store *store, const char *build_id, GError **error);

/* A descriptor, or -1 and ERROR_NOT_FOUND. */
int store_open_symbols(Store *store, const char *build_id, SymbolKind kind, GError **error);

typedef struct {
    FileHash hash;
    SymbolOrigin origin;
} KeptFile;

/* The archive's answers to a decoder's request, best first: the profile's attachments, what its
 * last decode used, then the store. False if there is none at `position`. */
bool store_find_file(Store *store, int64_t profile, const SymbolRequest *request, unsigned position,
                     KeptFile *file);

/* The modules that want a file, worst first. Each row has the build_id, path, kind, has_executable,
 * samples, cut_samples, how many profiles, and the id of the newest as `profile`. */
json_t *store_missing_symbols(Store *store, unsigned limit, GError **error);

/* Rows of build_id, kind and path that decodes went without, and that are due to be asked for. */
json_t *store_due_fetches(Store *store, unsigned limit, GError **error);

/* Puts the next try off, for twice as long each time. */
bool store_postpone_fetch(Store *store, const char *build_id, const char *kind, GError **error);
