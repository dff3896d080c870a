/* The text formats. Each has the two functions of a Format. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser folded_recognise, perf_script_recognise, bcc_recognise, bpftrace_recognise,
    rbperf_recognise;
Reader folded_read, perf_script_read, bcc_read, bpftrace_read, rbperf_read;

/* Why text is not taken for folded stacks; NULL if it is nothing like them. */
const char *folded_objection(Cursor head);
