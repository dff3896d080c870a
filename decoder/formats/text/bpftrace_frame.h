/* A frame in each of bpftrace's stack modes:
 *
 *     bpftrace   [[inlined]] NAME[+OFFSET][@FILE:LINE]
 *     perf       <tab>ADDRESS NAME[+OFFSET] [(MODULE)]
 *     raw        ADDRESS
 *     build_id   BUILD-ID 0xOFFSET
 */
#pragma once

#include "decoder/formats/common/builder.h"

/* From 0.24, JSON's keys have lost every space. */
PrintedFrame bpftrace_frame(Text line, bool lost_spaces);
