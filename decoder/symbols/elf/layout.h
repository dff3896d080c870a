/* Whether a file can be the one that a recording mapped, by its segments alone. A loader maps each
 * code segment rounded to whole pages, so another build usually differs in size. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

enum {
    MAX_LAYOUT_MAPPINGS = 64
};

/* The distinct ranges of one file that were mapped as code. A zeroed one has none. */
typedef struct {
    Vec(Segment) mappings;
    /* Some mappings were read from /proc, which merges neighbours with equal permissions. */
    bool may_be_merged;
} Layout;

void layout_add(Layout *layout, Segment mapping, bool from_proc);

/* The code's offset in the mapped file minus its offset in this copy. patchelf moves the code of a
 * program with fixed addresses, and keeps the build-id. */
uint64_t layout_shift(const ElfFile *executable, Segment mapping);

/* A debug file's first code segment, at the offset that it has in the executable: a linker puts
 * each segment at the first offset that suits its address and alignment. Empty if there is none. */
Segment layout_original_code(const ElfFile *debug_file);

/* Also true if the mappings are inconclusive, as when no loader made them. */
bool layout_admits(const Layout *layout, const ElfFile *executable);

/* Whether an address's distance into the mapping, plus its offset, is an offset in this file's
 * code. It is if the mapping lies within a code segment. A larger one holds other segments too, and
 * then they must be as far apart in the file as in memory. */
bool layout_gives_offsets(const ElfFile *executable, Segment mapping);
