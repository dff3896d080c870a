#pragma once

#include "server/export/diff_findings.h"

/* The sentences that say what changed, with the largest change first. */
void append_headline(GString *out, const json_t *diff, const Findings *findings);
