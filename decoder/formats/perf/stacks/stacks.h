/* Makes a sample's stack from whatever it recorded: a call chain, a stack dump, or just an
 * address. */
#pragma once

#include "decoder/formats/perf/file/features.h"
#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/stacks/callers.h"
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
    OpenStack stack; /* set by stacks_find */
} StackSample;

/* Builds the stacks of up to STACK_BATCH_SIZE samples. */
void stacks_find(Stacks *stacks, StackSample *batch, uint32_t count);

/* What a plain sample says of its stack. */
typedef struct {
    Attr *attr;
    const AddressSpace *user;
    const uint8_t *entries, *end; /* little-endian, and at most MAX_CALLERS */
    uint64_t ip;
    uint16_t misc;
} PlainChain;

/* Gives up to MAX_CALLERS_IN_BATCH samples the stacks that stacks_find would. */
void stacks_find_plain(Stacks *stacks, const PlainChain *chains, uint32_t count,
                       BasicSample *samples);

/* Call as soon as the profile has its tallies. The caller owns the result, and must resolve it. */
Skids stacks_finish(Stacks *stacks);
