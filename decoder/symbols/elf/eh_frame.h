/* Compiles the rules that compilers usually write for x86-64 and AArch64, straight from .eh_frame.
 * libdw gives the same ones, but takes several times as long, which shows in a large program. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/elf/elf_file.h"

typedef struct {
    Cursor index, entries; /* .eh_frame_hdr and .eh_frame */
    uint64_t index_address, entries_address;
} EhFrame;

/* Borrows the file's bytes. They are empty unless it is 64-bit and little-endian. */
EhFrame eh_frame_of(const ElfFile *file);

/* Sets `rule`, to NULL if the address has none. False if only frame_rule_compile can tell. */
bool eh_frame_rule(const EhFrame *sections, const Arch *arch, uint64_t address, FrameRule **rule);
