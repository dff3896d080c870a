/* The text formats and pprof: as they are recognised, and as a format that the user insists on. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"pprof",       "rbperf", "bpftrace",  "bcc",
                                          "perf-script", "folded", "heaptrack", "jemalloc"};
    Cursor input = cursor_over(data, size, false);
    check_decode(input, false, (DecodeOptions){0});
    check_decode(input, true, (DecodeOptions){.format = formats[size % G_N_ELEMENTS(formats)]});
    check_decode(input, false, (DecodeOptions){.event = {"inuse_space", "bytes"}});
    return 0;
}
