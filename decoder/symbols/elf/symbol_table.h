/* Address ranges with names, as a sorted array. A zeroed table is empty. */
#pragma once

#include <stdbool.h>

#include "decoder/base/vec.h"

typedef enum {
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_GLOBAL,
} Binding;

typedef struct {
    uint64_t start, end;
    const char *name;  /* borrowed */
    uint32_t previous; /* set by the table: the nearest symbol that reaches past this one's start */
    uint8_t binding;   /* Binding */
    bool sized;        /* if not, it runs to the next symbol, or to `end` at most */
} Symbol;

typedef Vec(Symbol) SymbolTable;

/* Positive if `a` is the better name for their address. This picks the same names as perf. */
int symbol_compare_aliases(const Symbol *a, const Symbol *b);

/* Call once, after pushing the symbols. Of several names for one address it keeps the best
 * known. */
void symbol_table_finish(SymbolTable *table);

/* The innermost symbol that covers `address`, or NULL. */
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
