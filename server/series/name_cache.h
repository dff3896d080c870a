/* The names that workers have given to builds' addresses, so that most queries start no worker. The
 * builds used least recently go first. Any thread may use it. */
#pragma once

#include "server/series/naming_task.h"

typedef Vec(BareAddress) BareAddresses;

/* It does not change once it is shared. */
typedef struct {
    Hash128 build;           /* of a MappedBuild */
    BuildFiles files;        /* that the names are from */
    int64_t expires;         /* by g_get_monotonic_time; 0 for never */
    BareAddresses addresses; /* ascending */
    Profile *profile; /* with a location for each; NULL if no file names any address of the build */
} BuildNames;

/* Zeroed, with one reference. */
BuildNames *build_names_new(void);
void build_names_unref(BuildNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildNames, build_names_unref)

typedef struct NameCache NameCache;

NameCache *name_cache_new(uint64_t max_bytes);
void name_cache_free(NameCache *cache);

/* A reference, or NULL. Names from other files than these are dropped. */
BuildNames *name_cache_find(NameCache *cache, Hash128 build, BuildFiles files);

/* Takes a reference, and replaces the build's earlier names. */
void name_cache_add(NameCache *cache, BuildNames *names);
