/* The SHA-256 of a file, for storage/ only. */
#pragma once

#include <sys/types.h>

#include "storage/objects/files.h"

/* Hashes the first `size` bytes of `from`, and copies them to `to` unless that is -1. The hash is
 * of the very bytes that were copied, whatever happens to `from` meanwhile. False with errno. */
bool file_copy_and_hash(int from, off_t size, int to, FileHash *hash);
