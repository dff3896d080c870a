/* What the log's table says of each event of a slice, so that totals need no object. It is text:
 * "EVENT IS_LEVEL SAMPLES WEIGHT " for each event of the packed profile, in turn. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

typedef struct {
    uint32_t event; /* its key in the catalog; 0 if another part has this event */
    bool is_level;
    uint64_t samples, weight;
} SliceTotal;

static inline void slice_total_append(GString *totals, SliceTotal total) {
    g_string_append_printf(totals, "%" PRIu32 " %d %" PRIu64 " %" PRIu64 " ", total.event,
                           total.is_level, total.samples, total.weight);
}

/* Reads the next one, and moves `*totals` past it. False at the end. */
static inline bool slice_total_next(const char **totals, SliceTotal *total) {
    uint64_t numbers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        char *end = NULL;
        numbers[i] = g_ascii_strtoull(*totals, &end, 10);
        if (end == *totals)
            return false;
        *totals = end;
    }
    *total = (SliceTotal){(uint32_t)numbers[0], numbers[1] != 0, numbers[2], numbers[3]};
    return true;
}
