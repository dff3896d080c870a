/* An ELF file with DWARF, and perhaps a part with its dwz file. */
#include "decoder/symbols/dwarf/resolve.h"
#include "decoder/symbols/supplement.h"
#include "tests/fuzz/addresses.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    const Profile *profile;
    bool answered[MAX_ADDRESSES];
} Answers;

static void take_frames(void *context, const Probe *probe, const SourceFrame *frames,
                        uint32_t count) {
    Answers *answers = context;
    g_assert_true(count >= 1 && count <= MAX_SOURCE_FRAMES);
    for (uint32_t i = 0; i < count; i++) {
        g_assert_true(i == 0 || frames[i].function != NO_NAME);
        g_assert_cmpuint(MAX(frames[i].function, frames[i].file), <,
                         answers->profile->names.entries.count);
    }
    answers->answered[probe->tag] = true;
}

/* On the heap and of just its size, because the sanitizer does not watch mapped files. */
static ElfFile *open_copy(Cursor bytes) {
    GString *image = g_string_new(NULL);
    g_free(image->str);
    image->len = cursor_left(&bytes);
    image->str = g_memdup2(bytes.at, image->len);
    return elf_file_from_memory(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    g_autoptr(ElfFile) file = open_copy(take_part(&input));
    if (!file)
        return 0;
    PartFinder files = part_finder(input);
    SupplementLink link = supplement_link(file);
    g_autoptr(ElfFile) supplement =
        link.path ? supplement_find(&files.finder, &(SymbolRequest){.path = "/app"}, &link) : NULL;

    Addresses addresses = addresses_in(file);
    Probe probes[MAX_ADDRESSES];
    for (uint32_t i = 0; i < addresses.count; i++)
        probes[i] = (Probe){addresses.at[i], i, .wants_name = i % 2};
    g_autoptr(Profile) profile = profile_new();
    Answers answers = {profile};
    dwarf_resolve(file, supplement, probes, addresses.count,
                  &(SourceSink){&profile->names, take_frames, &answers});
    for (uint32_t i = 0; i < addresses.count; i++)
        g_assert_true(answers.answered[i]);
    return 0;
}
