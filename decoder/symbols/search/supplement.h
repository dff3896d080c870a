/* The file into which dwz moves what several debug files share, names included. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"
#include "decoder/symbols/search/finder.h"

typedef struct {
    const char *path; /* NULL if the file has no supplement; lives as long as the file */
    BuildId build_id;
} SupplementLink;

SupplementLink supplement_link(const ElfFile *file);

/* `request` describes the image whose DWARF has the link. NULL if there is no such file. */
ElfFile *supplement_find(SymbolFinder *finder, const SymbolRequest *request,
                         const SupplementLink *link);
