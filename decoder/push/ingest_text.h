/* Folded stacks and `lines` through /ingest. They name no event, so the query does. */
#pragma once

#include "decoder/push/ingest_query.h"
#include "decoder/push/slice_events.h"

/* Removes the event's name from the end of the query's application, and fills in the hints. */
Profile *ingest_text_decode(Cursor text, IngestQuery *query, DecodeOptions options,
                            SliceEventHints *hints, GError **error);
