/* The call-frame rules in .debug_frame. libdw is shown no other DWARF section, so it decompresses
 * nothing else and sees no path that it might open. */
#pragma once

#include <elfutils/libdw.h>

#include "decoder/symbols/elf/section.h"

typedef struct {
    Dwarf_CFI *rules; /* NULL if there are none */
    Dwarf *dwarf;
    Section section;
} DebugFrame;

/* Borrows `file`. Call it at most once for each file. */
DebugFrame debug_frame_open(const ElfFile *file);
void debug_frame_clear(DebugFrame *frame);
