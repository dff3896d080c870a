/* A call tree's tagged samples, summed by node and set of tags. They are kept beside the tree,
 * which would otherwise need a copy of a stack for each set. */
#pragma once

#include "decoder/model/profile.h"

typedef struct {
    uint32_t node, tag_set;
    uint64_t weight, samples;
} TaggedSum;

/* A zeroed one is empty. */
typedef struct {
    Vec(TaggedSum) rows;
    Profile *sets; /* holds only the rows' sets of tags, and their names; NULL without rows */
    IndexMap row_index;
    Vec(uint32_t) merged_sets; /* by the current profile's; NO_TAGS until it is needed */
} TaggedSums;

/* Call it before the tallies of each profile. */
void tagged_sums_begin_profile(TaggedSums *self, const Profile *profile);
void tagged_sums_add(TaggedSums *self, const Profile *profile, const Tally *tally, uint32_t node);
void tagged_sums_clear(TaggedSums *self);
