/* Walks a sample's stack dump through the process's code, and says why it stopped. */
#pragma once

#include "decoder/perf/frames.h"
#include "decoder/perf/locator.h"
#include "decoder/perf/sample.h"
#include "decoder/unwind/walk.h"

typedef struct {
    Locator *locator;
    const AddressSpace *space;
    const PerfSample *sample;
    Walk walk; /* started */
} DumpWalk;

/* Pushes every frame, and sets `frames->cut` if the last is not the root. */
void dump_walk_run(DumpWalk *self, Frames *frames);

typedef enum {
    SP_FITS,
    SP_SHIFTED,
    SP_LOST,
} SpFit;

/* For a precise event the kernel reports the exact address with the stack pointer of a later
 * moment, after a push, a pop or a call. This moves the pointer by the fewest words that put the
 * return address in code. Skids checks that address once functions are known. */
SpFit dump_walk_fit_sp(DumpWalk *self);
