#pragma once

#include "decoder/symbols/images.h"

/* Gives frames to every location that has none, and says in each module where its names came from.
 * An address that no proven file names gets its module's name. With `skip_inlines` no DWARF is
 * read, so there are no source lines either. */
void symbolise(Images *images, bool skip_inlines);
