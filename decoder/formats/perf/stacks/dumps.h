/* Prefetches the parts of a stack dump that unwinding will read: a few cache lines out of thousands
 * of bytes. */
#pragma once

#include "decoder/formats/perf/file/sample.h"
#include "decoder/unwind/state.h"

/* Predicts which parts of a stack dump unwinding will read. Zero is its initial state. */
typedef struct {
    uint64_t below_sp;       /* the registers that perf numbers before the stack pointer */
    uint64_t walk_ends[256]; /* by thread: the stack pointer at the end of its last walk */
} DumpHints;

void dump_hints_learn_arch(DumpHints *hints, const Arch *arch);

static inline uint64_t *dump_hints_walk_end(DumpHints *hints, const PerfSample *sample) {
    return &hints->walk_ends[(uint32_t)sample->tid % G_N_ELEMENTS(hints->walk_ends)];
}

/* Prefetches those parts. Call it one or two walks ahead, because the processor drops prefetches
 * that are issued in bulk. */
void dump_prefetch(DumpHints *hints, const Attr *attr, const PerfSample *sample);
