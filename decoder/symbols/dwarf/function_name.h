/* What to call a function that DWARF describes, so that it matches its symbol where it has one. */
#pragma once

#include "decoder/profile/names.h"
#include "decoder/symbols/dwarf/entry.h"

/* Set `names` and zero the rest. */
typedef struct {
    Names *names;
    IndexMap by_entry, by_linkage_name;
} FunctionNames;

void function_names_clear(FunctionNames *known);

/* The demangled linkage name, or else the plain name after those of its containers. NO_NAME if any
 * part of it is out of reach. */
Name function_name(FunctionNames *known, EntryRef function);
