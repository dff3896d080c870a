/* This host's evidence that a path had another file at a recording's end than the one that ran. */
#pragma once

#include "decoder/symbols/search/finder.h"

/* Answers a SYMBOL_REPLACEMENT request. The build-id of the candidate is left to the decoder, as
 * the server parses no ELF file. */
bool host_replacement_find(const SymbolRequest *request, Candidate *candidate);
