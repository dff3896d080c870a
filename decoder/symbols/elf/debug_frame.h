/* The call-frame rules in .debug_frame. This is all that libdw sees of a file's DWARF, so it
 * inflates nothing else and meets no path that it might open. */
#pragma once

#include <elfutils/libdw.h>

#include "decoder/symbols/elf/section.h"

typedef struct {
    Dwarf_CFI *rules; /* NULL if there are none */
    Dwarf *dwarf;
    Section section;
} DebugFrame;

/* Borrows `file`. At most once for each file. */
DebugFrame debug_frame_open(const ElfFile *file);
void debug_frame_clear(DebugFrame *frame);
