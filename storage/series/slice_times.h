/* The times of a slice that comes with no length. A heap is such a snapshot. Taking the sender's
 * interval for its length makes all processes cover the same time, so that they are added. */
#pragma once

#include "storage/series/tiers.h"

/* What is known of the slices before it; all 0 for a new series. */
typedef struct {
    int64_t last;  /* the latest start */
    int64_t gap;   /* between that and the one before; 0 if there was none */
    int64_t ended; /* the latest end */
} SeriesRhythm;

typedef struct {
    int64_t length;                 /* of its flows */
    int64_t level_start, level_end; /* when its levels hold */
} SliceTimes;

/* `length` is 0 if it is not known. The level of a slice that is out of order may then overlap
 * others: see level_spans.h. */
SliceTimes slice_times(int64_t start, int64_t length, SeriesRhythm rhythm);
