/* Interns a list of locations as a stack in the profile, with few cache misses. */
#pragma once

#include "decoder/base/lossy_table.h"
#include "decoder/model/profile.h"

/* Caches that speed up interning. */
typedef struct {
    Profile *profile;
    /* The previous path, root first. A prefix shared with it needs no look-ups. */
    uint32_t last_depth;
    struct {
        uint32_t location, stack;
        uint64_t hash; /* of the path down to here */
    } last[MAX_STACK_DEPTH];
    /* The stack that each path prefix last resolved to, by the prefix's hash. Unlike a chain of
     * index look-ups, these can all be prefetched at once. They are only guesses, so each is
     * verified. */
    LossyTable(uint32_t) guesses;
} Paths;

void paths_init(Paths *paths, Profile *profile);
void paths_clear(Paths *paths);

/* `locations` has the leaf first. */
uint32_t paths_intern(Paths *paths, const uint32_t *locations, uint32_t depth);
