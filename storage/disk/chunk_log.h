/* Holds a decode's sample chunks on disk until its profile is stored. */
#pragma once

#include "storage/disk/data_folder.h"

typedef struct ChunkLog ChunkLog;

ChunkLog *chunk_log_create(DataFolder *folder);
void chunk_log_free(ChunkLog *log);
bool chunk_log_append(ChunkLog *log, GBytes *chunk, GError **error);
unsigned chunk_log_count(const ChunkLog *log);
GBytes *chunk_log_read(const ChunkLog *log, unsigned position, GError **error);
