/* Whether a file can be the one that a recording mapped, by its segments alone. A loader maps each
 * code segment rounded to whole pages, so another build usually shows by its size. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

enum {
    MAX_LAYOUT_MAPPINGS = 64
};

/* The distinct ranges of one file that were mapped as code. A zeroed one has none. */
typedef struct {
    Vec(Segment) mappings;
    bool may_be_merged; /* some were read from /proc, where neighbours with equal rights are one */
} Layout;

void layout_add(Layout *layout, Segment mapping, bool from_proc);

/* How much further on the code lay in the file that was mapped than it does in this copy. patchelf
 * moves it in a program with fixed addresses, and keeps the build-id. */
uint64_t layout_shift(const ElfFile *executable, Segment mapping);

/* True wherever the mappings cannot tell, as when no loader made them. */
bool layout_admits(const Layout *layout, const ElfFile *executable);
