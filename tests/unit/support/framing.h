#pragma once

#include "tests/unit/support/writer.h"

/* Appends the writer's records, compressed as it asks. As in perf, each run of kernel records is
 * one push into a zstd frame that never ends, and the tool's own records stay plain. */
void put_records(Bytes *out, const Writer *w);
