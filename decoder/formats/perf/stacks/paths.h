/* Turns a list of locations into a profile's stack, with few waits for memory. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/model/profile.h"

enum {
    GUESS_BITS = TABLE_BITS(20, 6),
    MAX_SHORT_PATH = 128, /* what the kernel allows a call chain, unless it is told otherwise */
};

/* Set `profile` and zero the rest. */
typedef struct {
    Profile *profile;
    /* The path interned last, root first: its shared part needs no look-ups. */
    uint32_t last_depth;
    struct {
        uint32_t location, stack;
        uint64_t hash; /* of the path down to here */
    } last[MAX_STACK_DEPTH];
    /* The stack that a path last led to, by the path's hash. Unlike a walk down the index, these
     * can all be fetched at once. They are guesses, and are checked. */
    uint32_t guesses[1 << GUESS_BITS];
} Paths;

/* `locations` has the leaf first. */
uint32_t paths_intern(Paths *paths, const uint32_t *locations, uint32_t depth);

typedef struct {
    uint32_t depth, locations[MAX_SHORT_PATH]; /* leaf first */
    uint32_t slots[MAX_SHORT_PATH];            /* for paths_expect's own use */
} ShortPath;

/* Fetches what interning these will read. A new path waits for memory three times in a row, and
 * this way all of them wait together. */
void paths_expect(const Paths *paths, ShortPath *coming, uint32_t count);
