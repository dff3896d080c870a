#include "decoder/symbols/dwarf/sweep.h"

#include "decoder/base/fuzzing.h"
#include "decoder/base/pages.h"
#include "decoder/symbols/dwarf/unit_index.h"

enum {
    BATCH_SIZE = 1 << TABLE_BITS(20, 10),
    WIDEST_CODE = 1 << TABLE_BITS(30, 16),
};

/* Addresses that belong to one unit, or to none. */
typedef struct UnitRange {
    uint64_t start, end;
    uint32_t unit;
} UnitRange;

static int by_unit_and_start(const void *left, const void *right) {
    const UnitRange *a = left, *b = right;
    return a->unit != b->unit ? ORDER(a->unit, b->unit) : ORDER(a->start, b->start);
}

static Probe probe_at(uint64_t address, uint32_t unit) {
    return (Probe){address, .wants_name = true, .unit = unit, .function = NO_INDEX,
                   .scope = NO_INDEX};
}

static void add_unit_ranges(Sweep *sweep, Probes probes) {
    for (const Probe *first = probes.at, *end = first; first < probes.end; first = end) {
        while (end < probes.end && end->unit == first->unit)
            end++;
        const Probe *last = first->unit == NO_INDEX ? first : end - 1;
        vec_push(&sweep->ranges, (UnitRange){first->address, last->address + 1, first->unit});
    }
}

bool sweep_start(Sweep *sweep, DwarfFile *file) {
    uint64_t start = file->code_start, end = file->code_end;
    if (start >= end || end - start > WIDEST_CODE || end == UINT64_MAX)
        return false;
    sweep->batch = table_new(Probe, BATCH_SIZE);
    while (start < end) {
        Probes probes = {sweep->batch, sweep->batch + MIN(end - start, BATCH_SIZE)};
        for (Probe *probe = probes.at; probe < probes.end; probe++)
            *probe = probe_at(start++, NO_INDEX);
        find_units(file, probes);
        add_unit_ranges(sweep, probes);
    }
    vec_push(&sweep->ranges, (UnitRange){end, end + 1, NO_INDEX});
    vec_sort(&sweep->ranges, by_unit_and_start);
    return true;
}

bool sweep_next(Sweep *sweep, Probes *probes) {
    *probes = (Probes){sweep->batch, sweep->batch};
    for (; sweep->next < sweep->ranges.count; sweep->next++) {
        UnitRange range = sweep->ranges.at[sweep->next];
        if (range.end - range.start > (uint64_t)(sweep->batch + BATCH_SIZE - probes->end))
            break;
        for (uint64_t address = range.start; address < range.end; address++)
            *probes->end++ = probe_at(address, range.unit);
    }
    return probes->end > probes->at;
}

void sweep_clear(Sweep *sweep) {
    vec_clear(&sweep->ranges);
    g_free(sweep->batch);
}
