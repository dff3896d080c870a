#include "decoder/formats/perf/file/data_source.h"

/* The level is stated twice: as flags, and by newer processors as a number. */
enum {
    FLAGS_SHIFT = 5,
    FLAG_HIT = 1 << 1,
    FLAG_MISS = 1 << 2,
    NUMBER_SHIFT = 33,
    REMOTE_SHIFT = 37
};

static const char *const by_number[16] = {
    [1] = "L1",
    [2] = "L2",
    [3] = "L3",
    [4] = "L4",
    [5] = "L2 miss buffer",
    [6] = "memory-side cache",
    [7] = "L0",
    [8] = "uncached",
    [9] = "CXL",
    [10] = "I/O",
    [11] = "cache",
    [12] = "LFB",
    [13] = "RAM",
    [14] = "PMEM",
};

static const char *const by_flag[14] = {
    [3] = "L1",         [4] = "LFB",           [5] = "L2",
    [6] = "L3",         [7] = "RAM",           [8] = "remote RAM",
    [9] = "remote RAM", [10] = "remote cache", [11] = "remote cache",
    [12] = "I/O",       [13] = "uncached",
};

bool data_source_is_known(uint64_t data_source) {
    enum {
        OPERATIONS = 0x1e, /* load, store, prefetch, execute */
        LEVELS = 0x3ffe << FLAGS_SHIFT
    };
    return data_source & (OPERATIONS | LEVELS) || by_number[data_source >> NUMBER_SHIFT & 15];
}

void memory_level_name(uint64_t data_source, GString *out) {
    uint64_t flags = data_source >> FLAGS_SHIFT;
    const char *level = by_number[data_source >> NUMBER_SHIFT & 15];
    bool remote = level && data_source >> REMOTE_SHIFT & 1;
    for (size_t bit = 0; !level && bit < G_N_ELEMENTS(by_flag); bit++)
        if (flags >> bit & 1)
            level = by_flag[bit];
    bool missed = level && (flags & (FLAG_HIT | FLAG_MISS)) == FLAG_MISS;
    g_string_printf(out, "%s%s%s", remote ? "remote " : "", level ? level : "unknown",
                    missed ? " miss" : "");
}
