/* Decodes input into a symbolised profile. The decoder does all its I/O through its source and its
 * options, so it runs the same in a sandbox, a command, a test or a fuzzer. */
#pragma once

#include "decoder/formats/common/reader.h"

/* Increase this when stored profiles would improve by being decoded again. */
enum {
    DECODER_VERSION = 2
};

/* The result has at least one sample, unless it is a slice. Its warnings report anything missing,
 * truncated or repaired. Input that holds symbol files and no profile is ERROR_ONLY_SYMBOLS. */
Profile *decode(Source *source, const DecodeOptions *options, GError **error);

/* Decompresses the input and passes it to `options->files` as one file, whatever it holds. */
bool decode_one_file(Source *source, const DecodeOptions *options, GError **error);
