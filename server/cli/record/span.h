/* Finds out when perf is recording, which its file does not say. perf answers a ping on its control
 * channel only from after it has enabled its events until it stops. */
#pragma once

#include "decoder/model/waits.h"

/* A zeroed one, which has not been opened, does nothing. */
typedef struct {
    char *folder; /* of the two FIFOs */
    int control, answers;
    uint64_t pinged_at; /* 0 once the latest ping is answered */
    Interval span;      /* in CLOCK_MONOTONIC; zeros until perf answers */
} SpanWatch;

/* Gives the value for perf's --control, which the caller frees. */
char *span_watch_open(SpanWatch *watch, GError **error);

/* Removes the FIFOs, and keeps the span. */
void span_watch_clear(SpanWatch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpanWatch, span_watch_clear)

/* Takes perf's answer and pings it again. Gives the nanoseconds until the next call is due. */
uint64_t span_watch_poll(SpanWatch *watch);

/* Appends the note of span_note.h to perf's files, which are in the order of time. */
bool span_watch_write(const SpanWatch *watch, const GPtrArray *recordings, GError **error);
