/* Waits that reach past an end of the recording, as those of a deadlock do. Each counts for the
 * part that the recording proves, and a warning says what it leaves in doubt. */
#pragma once

#include "decoder/formats/perf/replay/off_cpu.h"

/* Call after the last sample is written. `records` runs from the first record to the last. */
void open_waits_add(OffCpu *off_cpu, Interval records);

#define BLOCKED_BEFORE_FIX                                                                         \
    "start recording before they block, or see where they are now with `gdb -p PID -batch -ex "    \
    "'thread apply all bt'`"
