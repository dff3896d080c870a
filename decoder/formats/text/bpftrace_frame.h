/* A frame in each of bpftrace's stack modes:
 *
 *     bpftrace   [[inlined]] NAME[+OFFSET][@FILE:LINE]
 *     perf       <tab>ADDRESS NAME[+OFFSET] [(MODULE)]
 *     raw        ADDRESS
 *     build_id   BUILD-ID 0xOFFSET
 */
#pragma once

#include "decoder/formats/common/builder.h"

/* `lost_spaces` is for JSON keys, from which bpftrace 0.24 and later remove every space. */
PrintedFrame bpftrace_frame(Text line, bool lost_spaces);
