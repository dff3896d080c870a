/* What a file's DWARF says of every address, as a table that answers without that DWARF. It is in
 * this machine's byte order, and only for the program that wrote it. */
#pragma once

#include "decoder/symbols/dwarf/resolve.h"

/* False if some of the DWARF cannot be read: only dwarf_resolve can tell whether that matters. */
bool source_index_write(const ElfFile *file, const ElfFile *supplement, int fd);

/* Gives `sink` what dwarf_resolve would. False, before any probe, if `index` is none or a
 * probe falls in split DWARF. */
bool source_index_resolve(Cursor index, const Probe *probes, uint32_t count,
                          const SourceSink *sink);
