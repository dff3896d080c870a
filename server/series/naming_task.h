/* Has a worker name addresses of one build. It parses that build's files and no push, so a
 * file that compromises it cannot put names into other builds. */
#pragma once

#include "decoder/base/hash.h"
#include "decoder/push/bare_addresses.h"
#include "server/worker/supervisor.h"

/* Stands for the files that may be a build's, in the archive and on this host. */
typedef struct {
    bool exist;
    Hash128 version;
} BuildFiles;

bool build_files_find(const DecodeContext *context, const MappedBuild *build, BuildFiles *files,
                      GError **error);

static inline bool build_files_equal(BuildFiles a, BuildFiles b) {
    return a.version.low == b.version.low && a.version.high == b.version.high;
}

typedef struct {
    const MappedBuild *build;
    const BareAddress *addresses;
    uint32_t count;
    uint64_t max_seconds; /* for each worker; a file that takes longer is treated as a crash */
    Deadline *deadline;   /* may be NULL */
    Feed *feed;           /* fresh; it lets another thread cancel the task */
    bool keeps_files;
} NamingTask;

/* It takes no worker slot: the caller's own limit bounds it. The result is `decoded->profile`, as
 * bare_addresses_name describes it. `decoded` starts zeroed; clear it whatever the result. */
bool naming_task_run(const DecodeContext *context, const NamingTask *task, Decoded *decoded,
                     GError **error);
