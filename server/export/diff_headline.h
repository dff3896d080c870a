#pragma once

#include "server/export/diff_findings.h"

/* The sentences that say what changed, with the largest change first. They start with a bold
 * claim, unless they go on with a line that has its own. */
void append_headline(GString *out, const json_t *diff, const Findings *findings, bool has_lead);
