/* Makes a sample's stack from whatever it recorded: a call chain, a stack dump, or just an
 * address. */
#pragma once

#include "decoder/base/hash.h"
#include "decoder/formats/perf/file/features.h"
#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/stacks/locator.h"
#include "decoder/formats/perf/stacks/skids.h"

enum {
    STACK_BATCH_SIZE = 16
};

typedef struct Stacks Stacks;

/* Borrows its arguments. */
Stacks *stacks_new(Images *images, const AddressSpace *kernel, const Features *features,
                   FeatureLoader loader);
void stacks_free(Stacks *stacks);

/* A sample, with the inputs and the result of building its stack. */
typedef struct {
    Attr *attr;
    const AddressSpace *user; /* the sampled process's */
    PerfSample sample;
    Hash128 callers; /* set by stacks_prefetch: a hash of the call chain without its leaf */
    OpenStack stack; /* set by stacks_find */
} StackSample;

/* Prefetches what stacks_find will read. It must be called first, ideally for several samples. */
void stacks_prefetch(Stacks *stacks, StackSample *item);

/* Builds the stacks of up to STACK_BATCH_SIZE samples that stacks_prefetch has seen. */
void stacks_find(Stacks *stacks, StackSample *batch, uint32_t count);

/* Call as soon as the profile has its tallies. The caller owns the result, and must resolve it. */
Skids stacks_finish(Stacks *stacks);
