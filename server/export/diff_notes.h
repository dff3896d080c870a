/* What the reader of a comparison should know before trusting it. */
#pragma once

#include "server/export/diff_side.h"
#include "server/export/measure.h"
#include "server/stats/compare.h"

/* An array of sentences. They hold no text of the user's, so they are safe as Markdown. */
json_t *diff_notes(const Comparison *comparison, const ComparedSide *base,
                   const ComparedSide *candidate, Measure measure);
