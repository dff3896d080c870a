/* A file in incoming/ that is being written, and may then become an object. */
#pragma once

#include <sys/types.h>

#include "storage/disk/data_folder.h"

typedef struct {
    DataFolder *folder;
    RandomName name;
    int fd;           /* for reading and writing */
    uint64_t claimed; /* bytes of --max-disk */
} StagedFile;

/* It has no file yet. */
StagedFile staged_file_new(DataFolder *folder);

/* Raises its claim to `bytes`, or fails with ERROR_DISK_FULL. */
bool staged_file_claim(StagedFile *file, uint64_t bytes, GError **error);

/* False with errno. */
bool staged_file_create(StagedFile *file, mode_t mode);

/* Removes the file, unless it has been moved away, and gives up what is left of the claim. */
void staged_file_clear(StagedFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StagedFile, staged_file_clear)
