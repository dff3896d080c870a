/* An ELF file with DWARF, and perhaps parts with its dwz file, .dwo files or .dwp package. */
#include <sys/mman.h>

#include "decoder/base/fd.h"
#include "decoder/input/source.h"
#include "decoder/symbols/dwarf/file.h"
#include "decoder/symbols/dwarf/source_index.h"
#include "decoder/symbols/search/split_files.h"
#include "decoder/symbols/search/supplement.h"
#include "tests/fuzz/addresses.h"
#include "tests/fuzz/fuzz.h"

enum {
    LARGEST_SCRATCH = 1 << 20
};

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
        g_assert_cmpuint(MAX(MAX(frames[i].function, frames[i].file), frames[i].checksum), <,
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

static int create_scratch(uint64_t size) {
    return size <= LARGEST_SCRATCH ? memfd_create("section", MFD_CLOEXEC) : -1;
}

static void index_and_look_up(const ElfFile *file, const ElfFile *supplement, const Probe *probes,
                              uint32_t count, const SourceSink *sink) {
    g_auto(Fd) fd = memfd_create("index", 0);
    if (!source_index_write(file, supplement, NULL, fd))
        return;
    g_autoptr(Source) written = source_from_fd(fd);
    g_autoptr(GString) index = g_string_new(NULL);
    source_append(written, 0, UINT32_MAX, index, NULL);
    bool has_split_unit = false;
    for (uint32_t i = 0; i < count; i++)
        has_split_unit |= probes[i].is_split;
    g_assert_true(
        source_index_resolve(cursor_over(index->str, index->len, false), probes, count, sink) ||
        has_split_unit);
}

/* As a worker that was taken over might write one. */
static void read_as_index(Cursor bytes) {
    g_autoptr(Profile) profile = profile_new();
    Answers answers = {profile};
    const Probe probes[] = {{0}, {0x1000, 1, true}, {UINT64_MAX, 2}};
    source_index_resolve(bytes, probes, G_N_ELEMENTS(probes),
                         &(SourceSink){&profile->names, take_frames, &answers});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    read_as_index(input);
    g_autoptr(ElfFile) file = open_copy(take_part(&input));
    if (!file)
        return 0;
    PartFinder files = part_finder(input);
    SupplementLink link = supplement_link(file);
    const SymbolRequest module = {.path = "/app"};
    g_autoptr(ElfFile) supplement =
        link.path ? supplement_find(&files.finder, &module, &link) : NULL;
    g_auto(FileSymbols) symbols = file_symbols(file);
    g_auto(SplitFiles) split = split_files(&files.finder, &module, &symbols.lookup, NULL);

    Addresses addresses = addresses_in(file);
    Probe probes[MAX_ADDRESSES];
    for (uint32_t i = 0; i < addresses.count; i++)
        probes[i] = (Probe){addresses.at[i], i, .wants_name = i % 2};
    g_autoptr(Profile) profile = profile_new();
    Answers answers = {profile};
    SourceSink sink = {&profile->names, take_frames, &answers};
    Inflater inflater = {size % 2 ? create_scratch : NULL};
    if (size % 3 == 0)
        dwarf_file_prefetch(file, &inflater);
    dwarf_resolve(&(DwarfInputs){file, supplement, &split.finder, &symbols.lookup, &inflater},
                  probes, addresses.count, &sink);
    inflater_clear(&inflater);
    for (uint32_t i = 0; i < addresses.count; i++)
        g_assert_true(answers.answered[i]);
    index_and_look_up(file, supplement, probes, addresses.count, &sink);
    return 0;
}
