/* The receiving end of a backup: it unpacks a data folder, which store_open refuses until it is
 * complete. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BackupCopy BackupCopy;

/* The folder must be new or empty. */
BackupCopy *backup_copy_begin(const char *folder, GError **error);

/* Unpacks the stream on `fd`, taking no name but those that a data folder has. Once this is true,
 * all that the server sent is on disk. */
bool backup_copy_fill(BackupCopy *copy, int fd, GError **error);

/* Of the files received so far. */
uint64_t backup_copy_size(const BackupCopy *copy);

/* The file that lists what the server could not put in the copy, for the caller to free; NULL if
 * the copy lacks nothing. */
char *backup_copy_damage_path(const BackupCopy *copy);

/* If nothing was received, leaves the folder as it was found. */
void backup_copy_free(BackupCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupCopy, backup_copy_free)
