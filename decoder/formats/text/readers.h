/* The recogniser and the reader of each text format. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser folded_recognise, perf_script_recognise, bcc_recognise, bpftrace_recognise,
    rbperf_recognise;
Reader folded_read, perf_script_read, bcc_read, bpftrace_read, rbperf_read;

/* Why text was not recognised as folded stacks; NULL if it does not resemble them. */
const char *folded_rejection_reason(Cursor head);
