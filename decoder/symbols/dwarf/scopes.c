#include "decoder/symbols/dwarf/scopes.h"

#include "decoder/symbols/dwarf/walk.h"

typedef struct {
    Probes probes;
    Scopes *scopes;
    Bodies *bodies;
    Ranges ranges;
} Search;

/* If the linker folded several functions into one, the first keeps the probe. */
static bool claim(Search *search, Range range, uint32_t function, uint32_t scope) {
    bool claimed = false;
    Probes hit = probes_between(search->probes, range.start, range.end);
    for (Probe *probe = hit.at; probe < hit.end; probe++) {
        if (probe->function != (scope == function ? NO_INDEX : function))
            continue;
        probe->function = function;
        probe->scope = scope;
        claimed = true;
    }
    return claimed;
}

static uint32_t visit(void *context, const Entry *entry, uint32_t caller) {
    Search *search = context;
    uint32_t index = search->scopes->count;
    Scope scope = {
        .entry = entry->ref.offset,
        .caller = caller,
        .function = caller == NO_INDEX ? index : search->scopes->at[caller].function,
        .call_file = entry->fields[FIELD_CALL_FILE].form
                         ? (uint32_t)entry->fields[FIELD_CALL_FILE].number
                         : NO_INDEX,
        .call_line = (uint32_t)entry->fields[FIELD_CALL_LINE].number,
    };
    bool claimed = false;
    entry_ranges(entry, &search->ranges);
    for (uint32_t i = 0; i < search->ranges.count; i++) {
        claimed |= claim(search, search->ranges.at[i], scope.function, index);
        if (caller == NO_INDEX)
            vec_push(search->bodies, (Body){scope.entry, search->ranges.at[i]});
    }
    /* gcc lets an inlined call extend outside its enclosing call. */
    return claimed || caller != NO_INDEX ? vec_push(search->scopes, scope) : NO_INDEX;
}

bool find_scopes(Unit *unit, Probes probes, Scopes *scopes, Bodies *bodies) {
    Search search = {probes, scopes, bodies};
    scopes->count = bodies->count = 0;
    bool whole = walk_unit(unit, visit, &search);
    vec_clear(&search.ranges);
    return whole;
}
