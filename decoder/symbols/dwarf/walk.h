/* One pass over a unit's entries. It also records which entry is declared inside which, because
 * entries have no link to their parents. */
#pragma once

#include "decoder/symbols/dwarf/entry.h"

/* Called for each function that has code, with NO_INDEX as `enclosing`. Its result is passed as
 * `enclosing` for the calls inlined directly into that entry; NO_INDEX skips them. */
typedef uint32_t CodeVisitor(void *context, const Entry *entry, uint32_t enclosing);

/* The unit must be open; `visit` may be NULL. False if it is damaged or nested too deeply. */
bool walk_unit(Unit *unit, CodeVisitor *visit, void *context);

/* The namespace, type or function in which a function or type is declared; its `unit` is NULL at
 * the top level. Walks the unit if need be. */
EntryRef entry_container(EntryRef ref);
