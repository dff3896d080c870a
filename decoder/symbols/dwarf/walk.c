#include "decoder/symbols/dwarf/walk.h"

enum {
    MAX_NESTING = 1024
};

/* The context of one entry's children. */
typedef struct {
    uint32_t container, code;
} Level;

typedef struct {
    Unit *unit;
    CodeVisitor *visit;
    void *context;
    Cursor in;
    uint32_t latest_member; /* the offset of the last entry that may be asked for its container */
    unsigned depth;
    Level levels[MAX_NESTING];
} Walk;

static bool is_container(unsigned tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_module;
}

static uint32_t position(const Walk *walk) {
    return (uint32_t)(walk->in.at - walk->unit->start);
}

static void leave_level(Walk *walk) {
    uint32_t index = walk->levels[walk->depth--].container;
    if (index == walk->levels[walk->depth].container)
        return;
    Container *container = &walk->unit->containers.at[index];
    container->end = position(walk);
    if (container->start == walk->latest_member)
        walk->unit->containers.count--; /* it holds only parameters or data, as most do */
}

/* Moves past the entry's attributes, and returns the `code` of its children. */
static uint32_t pass_entry(Walk *walk, const Abbrev *layout, uint32_t offset) {
    bool is_function = layout->tag == DW_TAG_subprogram;
    bool is_inlined = layout->tag == DW_TAG_inlined_subroutine;
    uint32_t enclosing = is_function ? NO_INDEX : walk->levels[walk->depth].code;
    bool is_wanted = is_inlined ? enclosing != NO_INDEX : is_function && layout->has_addresses;
    if (!is_wanted || !walk->visit) {
        entry_skip(walk->unit, layout, &walk->in);
        return enclosing;
    }
    Entry entry;
    entry_read((EntryRef){walk->unit, offset}, layout, &walk->in, &entry);
    return walk->visit(walk->context, &entry, enclosing);
}

static void take_entry(Walk *walk, const Abbrev *layout, uint32_t offset) {
    Level inner = {walk->levels[walk->depth].container, pass_entry(walk, layout, offset)};
    if (is_container(layout->tag)) {
        walk->latest_member = offset;
        if (layout->has_children)
            inner.container =
                vec_push(&walk->unit->containers, (Container){offset, UINT32_MAX, inner.container});
    }
    if (layout->has_children && walk->depth + 1 == MAX_NESTING)
        cursor_fail(&walk->in);
    else if (layout->has_children)
        walk->levels[++walk->depth] = inner;
}

bool walk_unit(Unit *unit, CodeVisitor *visit, void *context) {
    Walk walk = {unit, visit, context, unit->entries, .levels = {{NO_INDEX, NO_INDEX}}};
    unit->containers.count = 0;
    unit->walked = true;
    while (cursor_left(&walk.in)) {
        uint32_t offset = position(&walk);
        const Abbrev *layout = entry_layout(unit, &walk.in);
        if (layout)
            take_entry(&walk, layout, offset);
        else if (walk.depth)
            leave_level(&walk);
    }
    return !walk.in.failed;
}

EntryRef entry_container(EntryRef ref) {
    Unit *unit = ref.unit;
    if (!unit->walked)
        walk_unit(unit, NULL, NULL);
    uint32_t low = 0, high = unit->containers.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (unit->containers.at[middle].start < ref.offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t found = low - 1;
    while (found != NO_INDEX && unit->containers.at[found].end <= ref.offset)
        found = unit->containers.at[found].parent;
    return found == NO_INDEX ? (EntryRef){0} : (EntryRef){unit, unit->containers.at[found].start};
}
