/* What perf monitored: which threads, on how many CPUs and for how long. This determines what the
 * absence of a record proves. */
#pragma once

#include "decoder/formats/perf/file/attr.h"
#include "decoder/formats/perf/file/features.h"
#include "decoder/model/waits.h"

/* Initialise it with {0}. */
typedef struct {
    bool all_threads;
    Vec(int32_t) attached; /* the threads that perf opened its events on */
    IndexMap attached_index;
    uint32_t cpus; /* 0 if any, or unknown */

    /* Set by scope_finish. */
    uint32_t cpus_online;
    bool tracks_switches; /* perf asked for context-switch records */
    bool samples_running; /* a thread that runs for long gets samples */
    bool overwrites;      /* only the newest records of each CPU were kept */
    Interval noted;       /* the start and stop times from span_note.h */
} Scope;

/* Each takes the body of a record. */
void scope_read_threads(Scope *scope, Cursor thread_map);
void scope_read_cpus(Scope *scope, Cursor cpu_map);

/* Call after the last record. */
void scope_finish(Scope *scope, const Attrs *attrs, const Features *features, Interval noted);
void scope_clear(Scope *scope);

/* Whether perf monitored this thread from the start, provided that it existed then. */
bool scope_has_thread(const Scope *scope, int32_t tid);

static inline bool scope_lacks_cpus(const Scope *scope) {
    return scope->cpus && scope->cpus < scope->cpus_online;
}
