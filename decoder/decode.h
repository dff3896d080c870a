/* Bytes in, a symbolised profile out. The decoder reaches the world only through its source and
 * its options, so it runs the same in a sandbox, a command, a test or a fuzzer. */
#pragma once

#include "decoder/input/source.h"
#include "decoder/model/samples.h"
#include "decoder/symbols/search/sent_file.h"
#include "decoder/symbols/search/suspects.h"

/* Raise it when stored profiles would gain from being decoded again. */
enum {
    DECODER_VERSION = 2
};

/* Hears of each symbol file in the input. Its content is the scratch file that was created last. */
typedef struct {
    void (*take)(void *context, const SentFile *file);
    void *context;
} FileSink;

typedef struct {
    SymbolFinder *finder;     /* NULL: name nothing */
    IndexFinder *find_index;  /* may be NULL */
    const Suspects *suspects; /* may be NULL */
    FileSink files;           /* may be zeroed */
    ChunkSink chunks;         /* zeroed: keep only the tallies */
    Scratch scratch;          /* for archives, and for streams that must be read out of order */
    const char *format;       /* NULL: recognise it by its content */
    uint64_t max_expanded;    /* bytes after decompression; 0 for no limit */
    bool skip_inlines;
    bool inflates_early; /* lets helpers inflate DWARF that a module may need, while samples are
                            read */
    Source **rings;      /* the data.N files, if the source is the `data` of a `--threads` folder */
    unsigned ring_count;
    const bool *input_is_cut; /* for readers: true once compression or an archive has ended early */
    /* True at the source's end if that was a broken connection. A text's last record is then left
     * out unless it has ended, and the caller warns. May be NULL. */
    const bool *source_broke;
    uint64_t *progress; /* if not NULL, counts samples as they are read */
} DecodeOptions;

/* The result has at least one sample. What is missing, cut or repaired is among its warnings.
 * Input that holds symbol files and no profile is ERROR_ONLY_SYMBOLS. */
Profile *decode(Source *source, const DecodeOptions *options, GError **error);

/* Gives the input to `options->files` as one file, whatever it holds, less any compression. */
bool decode_one_file(Source *source, const DecodeOptions *options, GError **error);
