/* Questions about functions across many profiles, answered from stored totals without opening any.
 */
#pragma once

#include "storage/catalog/snapshot.h"

/* Some profiles, and one event in each. */
typedef struct {
    const ProfileRefs *refs; /* newest first */
    const char *event;       /* either name; NULL for the newest profile's default */
} Span;

/* Both give an object with the event, its unit, and how many profiles had it and were skipped. */

/* Adds "points": one for each profile, oldest first. */
json_t *history_trend(Snapshot *snapshot, Span span, const char *function, GError **error);

/* Adds "rows": the functions whose name contains `text`, in the most profiles first; 0 is no limit.
 */
json_t *history_search(Snapshot *snapshot, Span span, const char *text, unsigned limit,
                       GError **error);
