#pragma once

#include "decoder/decode.h"

/* Decodes a file, a folder that `perf record --threads` or `--kcore` made, or with "-" standard
 * input. Scratch files go to the system's temporary folder. */
Profile *decode_path(const char *path, const DecodeOptions *options, GError **error);

/* The paths of such a folder's `data` and then its rings. The caller frees them. */
GPtrArray *recording_folder_files(const char *folder, GError **error);

/* A nameless file in the system's temporary folder, or -1. It fits Scratch, and needs no context.
 */
int create_scratch(void *context, GError **error);
