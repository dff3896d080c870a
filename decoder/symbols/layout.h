/* Whether a file can be the one that a recording mapped, by its segments alone. A loader maps each
 * code segment rounded to whole pages, so another build usually shows by its size. */
#pragma once

#include "decoder/symbols/elf_file.h"

enum {
    MAX_LAYOUT_MAPPINGS = 64
};

/* The distinct ranges of one file that were mapped as code. A zeroed one has none. */
typedef struct {
    Vec(Segment) mappings;
    bool may_be_merged; /* some were read from /proc, where neighbours with equal rights are one */
} Layout;

void layout_add(Layout *layout, Segment mapping, bool from_proc);

/* True wherever the mappings cannot tell, as when no loader made them. */
bool layout_admits(const Layout *layout, const ElfFile *executable);
