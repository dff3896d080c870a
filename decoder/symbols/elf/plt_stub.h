/* The instructions of PLT stubs, for each architecture. */
#pragma once

#include "decoder/base/cursor.h"

typedef enum {
    STUB_UNKNOWN,
    STUB_BY_SLOT,       /* `target` is the address of a slot */
    STUB_BY_GOT_OFFSET, /* the same, counted from the global offset table */
    STUB_BY_RELOCATION, /* `target` is an offset in the table of the PLT's relocations */
} StubKind;

typedef struct {
    StubKind kind;
    uint32_t size; /* the distance to the next possible stub; never 0 */
    uint64_t target;
} Stub;

typedef struct {
    uint16_t machine;
    uint8_t elf_class;
    uint32_t jump_slot, global_data, indirect; /* its relocation types */
    Stub (*decode)(Cursor code, uint64_t address);
} PltFormat;

/* NULL if the architecture's stubs are not known. */
const PltFormat *plt_format(unsigned machine, unsigned elf_class);
