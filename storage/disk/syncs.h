/* Syncs of the archive's folders, and what follows a failed one.
 *
 * Linux reports a failed sync once, and then takes the pages that it could not write for clean. So
 * a later sync succeeds without them, and a commit that failed may still be found by the next
 * start. Therefore, once a sync of the database or of a folder has failed, this process commits
 * and removes nothing. A file whose own sync fails is simply given up. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* `cause` is an errno. */
void syncs_note_failure(int cause);

/* ERROR_BUSY, from the first failure on. */
bool syncs_check(GError **error);

bool sync_folder(int folder, GError **error);

/* A folder that several threads sync through one descriptor. Linux would report a failure to only
 * one of them, so they take turns, and those that have waited share one sync. */
typedef struct {
    int fd;
    pthread_mutex_t lock;
    _Atomic uint64_t syncs_begun;
} SharedFolder;

#define SHARED_FOLDER(descriptor) ((SharedFolder){descriptor, PTHREAD_MUTEX_INITIALIZER})

bool sync_shared_folder(SharedFolder *folder, GError **error);

/* Makes the path to a folder durable, as far as this user may read the folders above it. */
bool sync_path_to(int folder, GError **error);
