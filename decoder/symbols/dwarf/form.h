/* How DWARF encodes one value. */
#pragma once

#include <dwarf.h>

#include "decoder/base/varint.h"

/* What the sizes of values depend on. */
typedef struct {
    uint8_t version, address_size, offset_size;
} Encoding;

typedef struct {
    union {
        uint64_t number;
        const char *text; /* of DW_FORM_string */
    };
    uint32_t form; /* 0 if there is no value */
} Value;

enum {
    VARIABLE_SIZE = -1
};

/* An integer of up to 8 bytes. */
uint64_t cursor_sized(Cursor *in, unsigned size);

/* Splits off a table that starts with its length, and sets `offset_size` to say whether its offsets
 * take 4 or 8 bytes. */
Cursor cursor_take_table(Cursor *in, uint8_t *offset_size);

/* In bytes, or VARIABLE_SIZE. */
int form_size(uint32_t form, Encoding encoding);

/* Blocks are skipped. An unknown form fails the cursor. */
Value form_read(Cursor *in, uint32_t form, Encoding encoding);
