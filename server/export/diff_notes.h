/* What the reader of a comparison should know before trusting it. */
#pragma once

#include "server/export/diff_side.h"
#include "server/export/measure.h"

/* An array of sentences. They hold no text of the user's, so they are safe as Markdown.
 * `common_factor` is that by which all functions grew together, or 1 if that is within noise. */
json_t *diff_notes(const ComparedSide *base, const ComparedSide *candidate, Measure measure,
                   double common_factor);

/* Two of those notes, which series have too. `advice` is empty or starts with a space. */
void note_common(json_t *notes, double factor, const char *advice);
void note_empty_side(json_t *notes, bool is_candidate);
