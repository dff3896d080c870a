/* The perf.data file header and trailer.
 *
 *     file mode:  header | ids | attribute table | records | feature table | feature bodies
 *     pipe mode:  magic and size | records, which carry attributes and features too */
#pragma once

#include "decoder/formats/perf/file/features.h"
#include "decoder/formats/perf/file/span_note.h"
#include "decoder/input/window.h"

typedef struct {
    bool big_endian, is_pipe;
    uint64_t data_end;    /* UINT64_MAX in a pipe, and if the recorder never finished the file */
    uint64_t features[4]; /* a bit for each that the file has */
    bool trailer_read, trailer_cut;
    Interval noted_span;
    bool repaired; /* `perf inject` left the header out, or wrote it over the first records */
} Header;

/* How many bytes precede the magic number at the start of `head`: 0, or the length of what perf
 * printed before a pipe. -1 if this is no perf.data. */
ssize_t header_find(Cursor head);

/* Reads the attributes of a file, and leaves `input` at the first record. */
bool header_read(Header *header, Window *input, Attrs *attrs, Features *features, GError **error);

/* Reads the features that follow the records, once, without advancing `input`. If the input is
 * still arriving, this waits for its end. */
void header_read_trailer(Header *header, Window *input, Features *features);

static inline bool header_has_feature(const Header *header, unsigned feature) {
    return header->features[feature / 64] >> (feature % 64) & 1;
}
