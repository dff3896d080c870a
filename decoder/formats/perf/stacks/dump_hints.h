/* Predicts which parts of a stack dump unwinding will read. */
#pragma once

#include "decoder/base/pages.h"
#include "decoder/formats/perf/file/sample.h"
#include "decoder/symbols/cfi/arch.h"

/* A zeroed one knows nothing yet. */
typedef struct {
    uint64_t below_sp;       /* the registers that perf numbers before the stack pointer */
    uint64_t walk_ends[256]; /* by thread: the stack pointer at the end of its last walk */
} DumpHints;

static inline uint64_t *dump_hints_walk_end(DumpHints *hints, const PerfSample *sample) {
    return &hints->walk_ends[(uint32_t)sample->tid % G_N_ELEMENTS(hints->walk_ends)];
}

enum {
    INNER_FRAMES_SIZE = 1024,
    OUTER_FRAMES_SIZE = 512,
};

static inline void dump_hints_learn_arch(DumpHints *hints, const Arch *arch) {
    for (unsigned number = 0; number < 64; number++)
        if (arch_slot_of_perf(arch, number) == arch->sp)
            hints->below_sp = (UINT64_C(1) << number) - 1;
}

/* Prefetches those parts. Call it one or two walks ahead, because the processor drops prefetches
 * that are issued in bulk.
 * A thread's outermost frames keep their addresses, and often lie beyond a large frame. */
static inline void dump_prefetch(DumpHints *hints, const Attr *attr, const PerfSample *sample) {
    size_t size = cursor_left(&sample->stack);
    prefetch_range(sample->stack.at, MIN(size, INNER_FRAMES_SIZE));
    Cursor registers = sample->registers;
    cursor_take_array(&registers,
                      (unsigned)__builtin_popcountll(attr->user_registers & hints->below_sp), 8);
    uint64_t used = *dump_hints_walk_end(hints, sample) - cursor_u64(&registers);
    if (used > INNER_FRAMES_SIZE && used <= size)
        prefetch_range(sample->stack.at + used - OUTER_FRAMES_SIZE, OUTER_FRAMES_SIZE);
}
