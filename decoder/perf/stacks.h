/* Makes a sample's stack from whatever it recorded: a call chain, a stack dump, or just an
 * address. */
#pragma once

#include "decoder/perf/features.h"
#include "decoder/perf/locator.h"
#include "decoder/perf/sample.h"

typedef struct Stacks Stacks;

/* Borrows its arguments. */
Stacks *stacks_new(Images *images, const AddressSpace *kernel, const Features *features,
                   FeatureDemand demand);
void stacks_free(Stacks *stacks);

/* The stack's index in the profile. `user` is the sampled process's address space. */
uint32_t stacks_of_sample(Stacks *stacks, const Attr *attr, const PerfSample *sample,
                          const AddressSpace *user);
