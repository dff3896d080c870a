/* Debugging information entries, and what their values stand for. */
#pragma once

#include "decoder/symbols/dwarf/file.h"

typedef struct {
    Unit *unit;      /* NULL if it refers to nothing */
    uint32_t offset; /* from the start of the unit */
} EntryRef;

typedef struct {
    EntryRef ref;
    uint16_t tag;
    Value fields[FIELD_COUNT];
} Entry;

/* Reads a unit's root and prepares the unit for the functions below. False if it is damaged. */
bool unit_open(Unit *unit, Entry *root);

/* Reads the code that starts an entry. NULL at the end of a list of children, or on failure. */
static inline const Abbrev *entry_layout(const Unit *unit, Cursor *in) {
    uint64_t code = cursor_varint(in);
    const Abbrevs *abbrevs = unit->abbrevs;
    if (code < abbrevs->by_code.count && abbrevs->by_code.at[code].tag)
        return &abbrevs->by_code.at[code];
    if (code)
        cursor_fail(in);
    return NULL;
}

/* Call one of these after entry_layout. */
void entry_skip(const Unit *unit, const Abbrev *layout, Cursor *in);
void entry_read(EntryRef ref, const Abbrev *layout, Cursor *in, Entry *entry);

/* False if there is no entry there. */
bool entry_at(EntryRef ref, Entry *entry);

/* The entry that this one completes, which may be in another unit or in the supplement. */
EntryRef entry_origin(const Entry *entry);

/* Lives as long as the file. NULL if there is none or it cannot be read. */
const char *unit_text(const Unit *unit, Value value);

/* False if the value is no address. */
bool unit_address(const Unit *unit, Value value, uint64_t *address);

/* Row `index` of a table of `size`-byte numbers at `base`; UINT64_MAX if there is none. */
uint64_t unit_table_row(const Unit *unit, DebugSection section, uint64_t base, uint64_t index,
                        unsigned size);
