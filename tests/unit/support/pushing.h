/* Runs the reader of a push, and turns its slices into text that a test can compare. */
#pragma once

#include "decoder/push/push.h"
#include "tests/unit/support/decoding.h"

typedef struct {
    GError *error;
    /* For each slice: a line of "LABELS START+LENGTH", and then for each event a line of
     * "NAME UNIT flow|level SAMPLES WEIGHT". */
    GString *text;
    GString *tags; /* a line of "KEY=VALUE,... WEIGHT" for each tally that has tags */
    Vec(uint64_t) digests;
} Pushed;

void pushed_free(Pushed *pushed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pushed, pushed_free)

/* `request` is JSON with single quotes. It checks that each slice can be stored, and saves the push
 * as a seed of the fuzzer. */
Pushed *decode_pushed(const char *request, const GString *body);

void assert_pushed(const char *request, const GString *body, const char *expected);
void assert_push_refused(const char *request, const GString *body, ErrorCode code,
                         const char *part);

typedef struct {
    const char *types; /* "samples/count cpu/nanoseconds" */
    uint64_t value;    /* of every type, in one sample of `main`; 0 for no sample */
    const char *period_type;
    uint64_t period, time, duration;
} PprofShape;

GString *pprof_shaped(PprofShape shape);

/* Replaces the bytes, and returns them. */
GString *gzip_in_place(GString *bytes);
