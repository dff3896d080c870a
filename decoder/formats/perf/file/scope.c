#include "decoder/formats/perf/file/scope.h"

#include <time.h>

void scope_read_threads(Scope *scope, Cursor thread_map) {
    enum {
        ENTRY_SIZE = 24 /* a u64 id, and a name */
    };
    Cursor entries = cursor_take_array(&thread_map, cursor_u64(&thread_map), ENTRY_SIZE);
    while (cursor_left(&entries)) {
        Cursor entry = cursor_take(&entries, ENTRY_SIZE);
        int32_t tid = (int32_t)cursor_u64(&entry);
        uint32_t next = scope->attached.count;
        if (tid == -1)
            scope->all_threads = true;
        else if (index_map_intern(&scope->attached_index, (uint32_t)tid, 0, next) == next)
            vec_push(&scope->attached, tid);
    }
}

static uint32_t count_listed(Cursor in) {
    uint16_t count = cursor_u16(&in);
    for (unsigned i = 0; i < count; i++)
        if (cursor_u16(&in) == UINT16_MAX || in.failed) /* any CPU */
            return 0;
    return count;
}

static uint32_t count_masked(Cursor in) {
    uint16_t words = cursor_u16(&in), word_size = cursor_u16(&in);
    cursor_skip(&in, word_size == 8 ? 4 : 0);
    uint32_t count = 0;
    for (Cursor mask = cursor_take(&in, (uint64_t)words * word_size); cursor_left(&mask);)
        count += (uint32_t)__builtin_popcount(cursor_u8(&mask));
    return count;
}

static uint32_t count_range(Cursor in) {
    bool any = cursor_u8(&in);
    cursor_skip(&in, 1);
    uint16_t first = cursor_u16(&in), last = cursor_u16(&in);
    return any || in.failed || last < first ? 0 : last - first + 1u;
}

void scope_read_cpus(Scope *scope, Cursor cpu_map) {
    static uint32_t (*const counters[])(Cursor) = {count_listed, count_masked, count_range};
    uint16_t kind = cursor_u16(&cpu_map);
    scope->cpus = kind < G_N_ELEMENTS(counters) ? counters[kind](cpu_map) : 0;
}

static bool samples_cpu_time(const Attr *attr) {
    bool is_cycles = attr->type == TYPE_HARDWARE && (uint32_t)attr->config == HARDWARE_CYCLES;
    return (is_cycles || attr_is_clock(attr)) && !attr->only_counts && !attr->exclude_user;
}

void scope_finish(Scope *scope, const Attrs *attrs, const Features *features, Interval noted) {
    Cursor counts = features_body(features, FEATURE_NRCPUS);
    cursor_skip(&counts, 4);
    scope->cpus_online = cursor_u32(&counts);
    for (uint32_t i = 0; i < attrs->list.count; i++) {
        const Attr *attr = &attrs->list.at[i];
        scope->tracks_switches |= attr->tracks_switches;
        scope->samples_running |= samples_cpu_time(attr);
        scope->overwrites |= attr->overwrites;
        if (attr->has_clock && attr->clock == CLOCK_MONOTONIC)
            scope->noted = noted;
    }
}

void scope_clear(Scope *scope) {
    vec_clear(&scope->attached);
    index_map_clear(&scope->attached_index);
}

bool scope_has_thread(const Scope *scope, int32_t tid) {
    return scope->all_threads ||
           index_map_find(&scope->attached_index, (uint32_t)tid, 0) != NO_INDEX;
}
