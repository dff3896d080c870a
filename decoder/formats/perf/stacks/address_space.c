#include "decoder/formats/perf/stacks/address_space.h"

static uint32_t first_ending_after(const AddressSpace *space, uint64_t address) {
    uint32_t low = 0, high = space->mappings.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (space->mappings.at[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address) {
    uint32_t index = first_ending_after(space, address);
    bool inside = index < space->mappings.count && space->mappings.at[index].start <= address;
    return inside ? &space->mappings.at[index] : NULL;
}

static void unshare_mappings(AddressSpace *space) {
    if (space->refcount && --*space->refcount) {
        space->mappings.at = g_memdup2(space->mappings.at, space->mappings.count * sizeof(Mapping));
        space->mappings.capacity = space->mappings.count;
    } else {
        g_free(space->refcount);
    }
    space->refcount = NULL;
}

bool address_space_map(AddressSpace *space, Mapping mapping) {
    uint32_t count = space->mappings.count;
    uint32_t first = first_ending_after(space, mapping.start), after = first;
    while (after < count && space->mappings.at[after].start < mapping.end)
        after++;
    if (mapping.start >= mapping.end || (first == after && !mapping.image))
        return false;

    Mapping pieces[3];
    uint32_t made = 0;
    if (first < after && space->mappings.at[first].start < mapping.start) {
        pieces[made] = space->mappings.at[first];
        pieces[made++].end = mapping.start;
    }
    if (mapping.image)
        pieces[made++] = mapping;
    if (first < after && space->mappings.at[after - 1].end > mapping.end) {
        Mapping rest = space->mappings.at[after - 1];
        rest.offset += mapping.end - rest.start;
        rest.start = mapping.end;
        pieces[made++] = rest;
    }
    unshare_mappings(space);
    vec_reserve(&space->mappings, (uint64_t)count + 2);
    Mapping *all = space->mappings.at;
    memmove(all + first + made, all + after, (count - after) * sizeof *all);
    memcpy(all + first, pieces, made * sizeof *all);
    space->mappings.count = first + made + count - after;
    return true;
}

uint64_t address_space_top(const AddressSpace *space) {
    return space->mappings.count ? space->mappings.at[space->mappings.count - 1].end - 1 : 0;
}

void address_space_copy(AddressSpace *space, AddressSpace *from) {
    address_space_clear(space);
    if (!from->refcount)
        from->refcount = g_memdup2(&(unsigned){1}, sizeof *from->refcount);
    ++*from->refcount;
    *space = *from;
}

void address_space_adopt_jit(AddressSpace *space, Image *image) {
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        if (space->mappings.at[i].image->jit) {
            unshare_mappings(space);
            space->mappings.at[i].image = image;
        }
    }
}

void address_space_clear(AddressSpace *space) {
    if (!space->refcount || --*space->refcount == 0) {
        g_free(space->refcount);
        vec_clear(&space->mappings);
    }
    *space = (AddressSpace){0};
}
