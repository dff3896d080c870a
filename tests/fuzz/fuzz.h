/* What the fuzz targets share. A target aborts when the code under test breaks a promise. */
#pragma once

#include "decoder/decode.h"
#include "tests/unit/support/seeds.h"

/* Each target defines it, and libFuzzer or replay.c calls it. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the bytes up to the next PART_MARK, or all of them. */
Cursor take_part(Cursor *input);

/* The bytes in the envelope of a packed profile or chunk. */
GBytes *blob_of(Cursor plain);

/* Makes the folder if need be. */
void write_file(const char *folder, const char *name, Cursor content);

DecodeOptions with_scratch_and_limit(DecodeOptions options);

/* Decodes `input`. Either there is an error that blames the input, or a profile that the server
 * would accept, and then the result is true. */
bool check_decode(Cursor input, bool as_stream, DecodeOptions options);

/* Offers the parts of `files`, each for the SymbolKind that its first byte gives as a digit. */
typedef struct {
    SymbolFinder finder;
    Cursor files;
} PartFinder;

PartFinder part_finder(Cursor files);
