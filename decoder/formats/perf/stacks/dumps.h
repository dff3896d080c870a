/* Fetches the parts of a stack dump that unwinding will read, which are a few lines out of
 * thousands of bytes. */
#pragma once

#include "decoder/formats/perf/file/sample.h"
#include "decoder/unwind/state.h"

/* Zero it to start. */
typedef struct {
    uint64_t below_sp;       /* the registers that perf numbers before the stack pointer */
    uint64_t walk_ends[256]; /* by thread: the stack pointer at the end of its last walk */
} DumpHints;

void dump_hints_learn_arch(DumpHints *hints, const Arch *arch);

static inline uint64_t *dump_hints_walk_end(DumpHints *hints, const PerfSample *sample) {
    return &hints->walk_ends[(uint32_t)sample->tid % G_N_ELEMENTS(hints->walk_ends)];
}

/* Call it a walk or two before the sample's own. A processor drops what is asked for in bulk. */
void dump_expect(DumpHints *hints, const Attr *attr, const PerfSample *sample);
