/* Unwinds a sample's stack dump with the process's rules, and reports why it stopped. */
#pragma once

#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/stacks/frames.h"
#include "decoder/formats/perf/stacks/locator.h"
#include "decoder/unwind/walk.h"

typedef struct {
    Locator *locator;
    const AddressSpace *space;
    const PerfSample *sample;
    Walk walk;
} DumpWalk;

/* Borrows its arguments. Start `walk` with walk_start before using it. */
static inline void dump_walk_init(DumpWalk *self, Locator *locator, const AddressSpace *space,
                                  const PerfSample *sample) {
    self->locator = locator;
    self->space = space;
    self->sample = sample;
}

/* Pushes every frame, and sets `frames->cut` if the last is not the root. */
void dump_walk_run(DumpWalk *self, Frames *frames);

typedef enum {
    SP_FITS,
    SP_SHIFTED, /* or otherwise in doubt */
    SP_LOST,
} SpFit;

/* For a precise event, the kernel reports the exact address with registers from slightly later.
 * This corrects for the sampled instruction if it `has_executed`. If the return address is still
 * not in code, it moves the stack pointer by the fewest words that fix that. skids_resolve checks
 * the result. */
SpFit dump_walk_fit_sp(DumpWalk *self, bool has_executed);
