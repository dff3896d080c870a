/* V8's profiles and speedscope's files: as they are recognised, and as each format in turn. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"cpuprofile", "heapprofile", "speedscope"};
    Cursor input = cursor_over(data, size, false);
    check_decode(input, false, (DecodeOptions){0});
    DecodeOptions forced = {.format = formats[size % G_N_ELEMENTS(formats)]};
    if (size % 2)
        forced.event = (GivenEvent){"inuse_space", "bytes"};
    check_decode(input, true, forced);
    return 0;
}
