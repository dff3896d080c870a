/* perf.data in every layout. Further parts are the rings of a `--threads` folder. */
#include "tests/fuzz/fuzz.h"

enum {
    MAX_RINGS = 3
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false), recording = take_part(&input);
    Source *rings[MAX_RINGS];
    DecodeOptions options = {.format = "perf", .rings = rings};
    while (cursor_left(&input) && options.ring_count < MAX_RINGS) {
        Cursor ring = take_part(&input);
        rings[options.ring_count++] = source_from_memory(ring.at, cursor_left(&ring));
    }
    bool as_stream = !options.ring_count && size / 8 % 2;
    check_decode(recording, as_stream, options);
    while (options.ring_count)
        source_free(rings[--options.ring_count]);
    return 0;
}
