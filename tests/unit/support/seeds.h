/* What the tests write is where the fuzzers start. Nothing is saved unless `make fuzz` has set
 * SEED_FOLDER. */
#pragma once

#include "decoder/symbols/search/finder.h"

/* Separates the parts of one fuzzer input. Unlike a length, it survives edits to a part. */
#define PART_MARK "\n=PART=\n"

/* Saves the bytes as a seed of the fuzzer `target`. */
void seed_save(const char *target, const void *data, size_t size);

/* Saves an input of the decoder, for the fuzzer of its format. */
void seed_save_input(const GString *input);

/* Appends a packed profile or chunk, without the compression that would hide its form. */
void seed_append_blob(GString *seed, GBytes *blob);

/* Saves a packed profile, with its chunks as further parts. */
void seed_save_stored(GBytes *packed, const GPtrArray *chunks);

/* Passes on the files of another finder, and makes a seed of a recording with them. Each follows
 * the recording as a part, which starts with a byte for its SymbolKind. */
typedef struct {
    SymbolFinder finder;
    SymbolFinder *next;
    GString *seed;
} SeedingFinder;

/* Gives the finder to use in place of `next`, which may be NULL. */
SymbolFinder *seeding_finder_start(SeedingFinder *self, const GString *input, SymbolFinder *next);
void seeding_finder_save(SeedingFinder *self);
