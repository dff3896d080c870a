/* The Go runtime's own record of a program or library (runtime.moduledata). It says where the
 * function table and the Go code are when no section, symbol or table header does: from Go 1.26 on,
 * and wherever an external linker has made a position-independent file. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

/* All are ELF addresses. */
typedef struct {
    uint64_t table, names;     /* the function table's header, and its list of names */
    uint64_t text;             /* what the table's entries count from */
    uint64_t first_pc, end_pc; /* of the table's functions */
} GoModule;

typedef Vec(GoModule) GoModules;

/* Adds the few places in `file` that have the shape of such a record. The caller must check them
 * against the table. */
void go_modules_find(const ElfFile *file, GoModules *modules);
