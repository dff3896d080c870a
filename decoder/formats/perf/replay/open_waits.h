/* Waits that extend past the start or end of the recording, as in a deadlock. Each counts only for
 * the part that the recording proves, and a warning reports the rest. */
#pragma once

#include "decoder/formats/perf/replay/off_cpu.h"

/* Call after the last sample is written. `records` runs from the first record to the last. */
void open_waits_add(OffCpu *off_cpu, Interval records);

#define BLOCKED_BEFORE_FIX                                                                         \
    "start recording before they block, or see where they are now with `gdb -p PID -batch -ex "    \
    "'thread apply all bt'`"
