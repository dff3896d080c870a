/* Bytes in, a symbolised profile out. The decoder reaches the world only through its source and
 * its options, so it runs the same in a sandbox, a command, a test or a fuzzer. */
#pragma once

#include "decoder/input/source.h"
#include "decoder/profile/samples.h"
#include "decoder/symbols/finder.h"

typedef struct {
    SymbolFinder *finder;  /* NULL: name nothing */
    ChunkSink chunks;      /* zeroed: keep only the tallies */
    Scratch scratch;       /* for archives, and for streams that must be read out of order */
    const char *format;    /* NULL: recognise it by its content */
    uint64_t max_expanded; /* bytes after decompression; 0 for no limit */
    bool skip_inlines;
    Source **rings; /* the data.N files, if the source is the `data` of a `--threads` folder */
    unsigned ring_count;
    uint64_t *progress; /* if not NULL, counts samples as they are read */
} DecodeOptions;

/* The result has at least one sample. What is missing, cut or repaired is among its warnings. */
Profile *decode(Source *source, const DecodeOptions *options, GError **error);
