#pragma once

#include "decoder/decode.h"

/* Decodes a file, a folder that `perf record --threads` or `--kcore` made, or with "-" standard
 * input. Scratch files go to the system's temporary folder. */
Profile *decode_path(const char *path, const DecodeOptions *options, GError **error);
