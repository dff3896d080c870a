/* Java Flight Recorder files. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_decode(cursor_over(data, size, false), size % 2, (DecodeOptions){.format = "jfr"});
    return 0;
}
