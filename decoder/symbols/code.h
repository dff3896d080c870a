/* The instructions of a program or library. */
#pragma once

#include "decoder/symbols/images.h"

/* One executable segment. */
typedef struct {
    Cursor bytes;   /* in the byte order of instructions, which need not be that of data */
    uint64_t start; /* the ELF address of the first */
    uint16_t machine;
} Code;

/* The segment that holds an ELF address. It is empty if the executable is not available. */
Code code_around(const Binary *binary, uint64_t address);

/* The same for a file offset in a user-space image; also returns its ELF address. False if the
 * segment is empty. */
bool image_code(const Image *image, uint64_t offset, Code *code, uint64_t *address);

static inline bool code_holds(const Code *code, uint64_t address) {
    return address - code->start < cursor_left(&code->bytes);
}

/* From `address` to the end of the segment. The cursor has failed if the address is outside. */
static inline Cursor code_from(const Code *code, uint64_t address) {
    Cursor rest = code->bytes;
    cursor_skip(&rest, address - code->start);
    return rest;
}

static inline bool code_has(const Code *code, uint64_t address, const char *bytes, size_t size) {
    Cursor rest = code_from(code, address);
    return cursor_left(&rest) >= size && memcmp(rest.at, bytes, size) == 0;
}
