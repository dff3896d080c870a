/* A profile, then the files that name and unwind it: ELF, kallsyms, JIT maps and jitdumps. */
#include "decoder/symbols/jit/jit_map.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false), recording = take_part(&input);
    PartFinder files = part_finder(input);
    check_decode(recording, false, (DecodeOptions){.finder = &files.finder});
    while (cursor_left(&input)) { /* the server itself looks at the start of this host's maps */
        Cursor file = take_part(&input);
        cursor_skip(&file, 1);
        jit_map_recognise(file);
    }
    return 0;
}
