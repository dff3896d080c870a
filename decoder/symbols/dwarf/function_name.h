/* What to call a function that DWARF describes, so that it matches its symbol where it has one. */
#pragma once

#include "decoder/model/names.h"
#include "decoder/symbols/dwarf/scopes.h"
#include "decoder/symbols/dwarf/symbol_lookup.h"

/* Set the first two members and zero the rest. */
typedef struct {
    Names *names;
    SymbolLookup *symbols;
    IndexMap by_entry, by_linkage_name;

    const Bodies *bodies; /* of the unit in hand; NULL once they are in `body_symbols` */
    Unit *unit;
    IndexMap body_symbols; /* from a declaration to its index in `symbol_names` */
    Vec(const char *) symbol_names;
} FunctionNames;

/* Forgets all entries. It may be used again. */
void function_names_clear(FunctionNames *known);

/* Starts on a unit's functions. Borrows `bodies`, which are that unit's. */
void function_names_enter_unit(FunctionNames *known, Unit *unit, const Bodies *bodies);

/* The demangled linkage name, or else the symbol of the unit's out-of-line copy, or else the plain
 * name after those of its containers. NO_NAME if any part of it is out of reach. */
Name function_name(FunctionNames *known, EntryRef function);
