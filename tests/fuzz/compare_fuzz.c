/* Two ELF files that claim one build-id. */
#include "decoder/symbols/compare/checks.h"
#include "decoder/symbols/compare/compare.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"

static ElfFile *take_file(Cursor *input) {
    Cursor part = take_part(input);
    return elf_file_open(memory_file(part.at, cursor_left(&part)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    g_autoptr(ElfFile) first = take_file(&input);
    g_autoptr(ElfFile) second = take_file(&input);
    if (!first || !second)
        return 0;
    /* Each part on its own, or the first difference would hide the rest. */
    g_free(compare_code(first, second));
    g_free(compare_symbols(first, second));
    g_free(compare_dwarf(first, second));
    g_assert_null(compare_code(first, first));
    g_assert_null(compare_symbols(first, first));
    return 0;
}
