/* Makes a sample's stack from whatever it recorded: a call chain, a stack dump, or just an
 * address. */
#pragma once

#include "decoder/base/hash.h"
#include "decoder/formats/perf/file/features.h"
#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/stacks/locator.h"
#include "decoder/formats/perf/stacks/skids.h"

enum {
    STACKS_IN_BATCH = 16
};

typedef struct Stacks Stacks;

/* Borrows its arguments. */
Stacks *stacks_new(Images *images, const AddressSpace *kernel, const Features *features,
                   FeatureDemand demand);
void stacks_free(Stacks *stacks);

/* A sample, and what its stack is made from. */
typedef struct {
    Attr *attr;
    const AddressSpace *user; /* the sampled process's */
    PerfSample sample;
    Hash128 callers; /* set by stacks_expect: of the call chain, less its leaf */
    OpenStack stack; /* set by stacks_find */
} Sampled;

/* Starts to fetch what stacks_find will read. Call it first, at best for several samples. */
void stacks_expect(Stacks *stacks, Sampled *sampled);

/* For up to STACKS_IN_BATCH expected samples. */
void stacks_find(Stacks *stacks, Sampled *batch, uint32_t count);

/* Call as soon as the profile has its tallies. The caller owns the result, and must resolve it. */
Skids stacks_finish(Stacks *stacks);
