/* The Go runtime's own record of a program or library (runtime.moduledata). It says where the
 * function table and the Go code are when no section, symbol or table header does: from Go 1.26 on,
 * and wherever an external linker has made a position-independent file. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

/* The Go runtime's description of a program or library (runtime.moduledata), as ELF addresses. It
 * locates the function table and the Go code when no section, symbol or table header does: from Go
 * 1.26 on, and wherever an external linker has made a position-independent file. */
typedef struct {
    uint64_t table, names;     /* the function table's header, and its list of names */
    uint64_t text;             /* what the table's entries count from */
    uint64_t first_pc, end_pc; /* of the table's functions */
} GoModule;

typedef Vec(GoModule) GoModules;

/* Adds the few candidates in `file` that have the shape of a GoModule. The caller must check them
 * against the table. */
void go_modules_find(const ElfFile *file, GoModules *modules);
