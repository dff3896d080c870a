/* The pipeline behind every view and export:
 *
 *     select profiles ──► pick an event ──► filter samples ──► transform stacks ──► render
 *        Selection           query_run          Slice             CallTree         top, flame, ...
 *
 * Nothing here knows of HTTP or SQL, so `convert` runs the same code on a fresh profile. */
#pragma once

#include "decoder/base/deadline.h"
#include "decoder/model/outline.h"
#include "decoder/model/samples.h"
#include "server/query/pattern.h"

typedef struct Selection Selection;

/* Profiles, newest first, loaded one at a time. Embed it in an implementation. */
struct Selection {
    unsigned count;
    /* The result is borrowed, and good until the next call. */
    const Profile *(*load)(Selection *selection, unsigned index, Detail detail, GError **error);
    /* A chunk of the profile that was loaded last. NULL past the last chunk, and on failure. */
    GBytes *(*load_chunk)(Selection *selection, unsigned position, GError **error);
};

/* A selection of one profile that is in memory. */
typedef struct {
    Selection selection;
    const Profile *profile;
    GPtrArray *chunks; /* of GBytes; may be NULL */
} SingleProfile;

SingleProfile single_profile(const Profile *profile, GPtrArray *chunks);

typedef Vec(int64_t) Ids;

#define OPEN_END UINT64_MAX

/* A zeroed one lets every sample through. */
typedef struct {
    char **comms;
    Ids pids, tids, cpus;
    bool has_range;
    uint64_t start, end; /* nanoseconds from a profile's first sample; `end` is excluded */
} SampleFilter;

typedef struct {
    const char *event; /* NULL for the newest profile's default */
    const char *per;   /* for a ratio: leave out profiles that lack this event too */
    SampleFilter samples;
    const Pattern *focus, *ignore, *hide; /* of names and families; each may be NULL */
    bool skip_inlines, invert, fold_recursion;
    Deadline *deadline; /* may be NULL */
} Query;

/* Fails once the deadline has passed, or the client has gone. */
static inline bool query_has_time(const Query *query, GError **error) {
    return deadline_check(query->deadline, error);
}

/* What a query covered. */
typedef struct {
    char *event, *unit;
    unsigned profiles, skipped;
    uint64_t samples, weight;
    bool has_memory;
} Coverage;

void coverage_clear(Coverage *coverage);
json_t *coverage_to_json(const Coverage *coverage);

/* The part of one profile that a query covers. */
typedef struct {
    const Profile *profile;
    uint32_t event;
    Selection *selection;
    unsigned index; /* the profile's, in the selection */
    const Query *query;

    const Tally *tallies; /* of the samples that pass the query's filters */
    uint32_t tally_count;
    uint64_t samples, weight;      /* their sum */
    const bool *tally_passes;      /* by the profile's own tallies, whatever their times and CPUs */
    const uint8_t *function_marks; /* if the query has a pattern; see filter.h */
} Slice;

typedef bool SliceVisitor(void *context, const Slice *slice, GError **error);

/* Visits each selected profile that has the event. `coverage` starts zeroed, and must be cleared
 * whatever the result. */
bool query_run(Selection *selection, const Query *query, Detail detail, SliceVisitor *visit,
               void *context, Coverage *coverage, GError **error);

typedef void SampleVisitor(void *context, const SampleChunk *chunk, uint32_t index);

/* Visits the slice's single samples, with the columns that have a bit in `columns`. */
bool slice_samples(const Slice *slice, uint32_t columns, SampleVisitor *visit, void *context,
                   GError **error);
