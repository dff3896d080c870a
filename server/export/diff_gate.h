#pragma once

#include "decoder/base/text.h"

/* The verdict against the threshold as one line of Markdown, from a reply that has a `gate`. */
void append_gate(GString *out, const json_t *diff);
