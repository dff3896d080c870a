/* A probe is an address to resolve. Each step makes one pass over its part of the DWARF and fills
 * in the probes that it covers, so no table is built for code that was never sampled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint32_t tag;    /* for the caller's use */
    bool wants_name; /* no symbol covers it */

    /* The resolver fills in the rest. */
    bool has_line;
    bool is_split; /* its unit is a skeleton, whose inlined calls are in another file */
    uint32_t unit, function, scope; /* indexes, or NO_INDEX */
    uint32_t file, line;
} Probe;

static inline Probe probe_make(uint64_t address, uint32_t tag, bool wants_name) {
    return (Probe){.address = address, .tag = tag, .wants_name = wants_name};
}

/* In order of address. */
typedef struct {
    Probe *at, *end;
} Probes;

/* The first probe at or after `address`, or the end. */
static inline Probe *probes_from(Probes probes, uint64_t address) {
    while (probes.at < probes.end) {
        Probe *middle = probes.at + (probes.end - probes.at) / 2;
        if (middle->address < address)
            probes.at = middle + 1;
        else
            probes.end = middle;
    }
    return probes.at;
}

static inline Probes probes_between(Probes probes, uint64_t start, uint64_t end) {
    probes.at = probes_from(probes, start);
    bool is_empty = probes.at == probes.end || probes.at->address >= end;
    probes.end = is_empty ? probes.at : probes_from(probes, end);
    return probes;
}
