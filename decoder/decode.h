/* Bytes in, a symbolised profile out. The decoder reaches the world only through its source and
 * its options, so it runs the same in a sandbox, a command, a test or a fuzzer. */
#pragma once

#include "decoder/formats/common/reader.h"

/* Raise it when stored profiles would gain from being decoded again. */
enum {
    DECODER_VERSION = 2
};

/* The result has at least one sample. What is missing, cut or repaired is among its warnings.
 * Input that holds symbol files and no profile is ERROR_ONLY_SYMBOLS. */
Profile *decode(Source *source, const DecodeOptions *options, GError **error);

/* Gives the input to `options->files` as one file, whatever it holds, less any compression. */
bool decode_one_file(Source *source, const DecodeOptions *options, GError **error);
