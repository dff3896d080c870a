/* One pass over a unit's entries. It also notes what is declared inside what, which entries do not
 * say of themselves. */
#pragma once

#include "decoder/symbols/dwarf/entry.h"

/* Gets each function that has code, with NO_INDEX as `enclosing`. What it returns is `enclosing`
 * for the calls inlined directly into that entry; after NO_INDEX they are passed over. */
typedef uint32_t CodeVisitor(void *context, const Entry *entry, uint32_t enclosing);

/* The unit must be open; `visit` may be NULL. False if it is damaged or nested too deeply. */
bool walk_unit(Unit *unit, CodeVisitor *visit, void *context);

/* The namespace, type or function in which a function or type is declared; its `unit` is NULL at
 * the top level. Walks the unit if need be. */
EntryRef entry_container(EntryRef ref);
