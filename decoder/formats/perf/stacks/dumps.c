#include "decoder/formats/perf/stacks/dumps.h"

#include "decoder/base/pages.h"

enum {
    INNER_FRAMES_SIZE = 1024,
    OUTER_FRAMES_SIZE = 512,
};

void dump_hints_learn_arch(DumpHints *hints, const Arch *arch) {
    for (unsigned number = 0; number < 64; number++)
        if (arch_slot_of_perf(arch, number) == arch->sp)
            hints->below_sp = (UINT64_C(1) << number) - 1;
}

/* A thread's outermost frames keep their addresses, and often lie beyond a large frame. */
void dump_prefetch(DumpHints *hints, const Attr *attr, const PerfSample *sample) {
    size_t size = cursor_left(&sample->stack);
    prefetch_range(sample->stack.at, MIN(size, INNER_FRAMES_SIZE));
    Cursor registers = sample->registers;
    cursor_take_array(&registers,
                      (unsigned)__builtin_popcountll(attr->user_registers & hints->below_sp), 8);
    uint64_t used = *dump_hints_walk_end(hints, sample) - cursor_u64(&registers);
    if (used > INNER_FRAMES_SIZE && used <= size)
        prefetch_range(sample->stack.at + used - OUTER_FRAMES_SIZE, OUTER_FRAMES_SIZE);
}
