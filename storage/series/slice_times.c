#include "storage/series/slice_times.h"

#include <glib.h>

#define LONGEST_GAP (2 * HOUR_MS) /* that is taken for an interval */
#define USUAL_LENGTH (10 * SECOND_MS)
#define LONGEST_FIRST_GAP MINUTE_MS /* while there is no other to compare it with */

/* One long gap is an outage, not the interval. A level starts where the one before it ends, so
 * that uneven gaps neither count a process twice nor leave it out. */
SliceTimes slice_times(int64_t start, int64_t length, SeriesRhythm rhythm) {
    int64_t gap = start - rhythm.last;
    if (length)
        return (SliceTimes){length, start, start + length};
    if (gap < 0) {
        int64_t interval =
            rhythm.gap ? CLAMP(rhythm.gap, SECOND_MS, LONGEST_FIRST_GAP) : LONGEST_FIRST_GAP;
        return (SliceTimes){USUAL_LENGTH, start, MIN(start + interval, rhythm.last)};
    }
    if (gap == 0 || gap > LONGEST_GAP)
        return (SliceTimes){USUAL_LENGTH, start, start + USUAL_LENGTH};
    length = MIN(gap, rhythm.gap ? rhythm.gap : LONGEST_FIRST_GAP);
    /* The first slice's length was a guess, so the second makes up for it. */
    int64_t longest_hole = rhythm.gap ? length / 2 : LONGEST_FIRST_GAP;
    int64_t level_start = rhythm.ended > start - longest_hole ? rhythm.ended : start;
    return (SliceTimes){length, level_start, MAX(start + length, level_start + SECOND_MS)};
}
