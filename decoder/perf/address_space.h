/* The executable mappings of one process, or of the kernel, at one moment. A zeroed one is empty.
 */
#pragma once

#include "decoder/symbols/images.h"

typedef struct {
    uint64_t start, end;
    uint64_t offset; /* in the image, of `start` */
    Image *image;
} Mapping;

typedef struct {
    Vec(Mapping) mappings; /* sorted and disjoint */
    uint32_t version;      /* set by the owner: spaces with one version have the same mappings */
} AddressSpace;

/* The new mapping replaces whatever it overlaps; one without an image leaves a hole. Says whether
 * anything changed. */
bool address_space_map(AddressSpace *space, Mapping mapping);

const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* The highest mapped address, or 0. */
uint64_t address_space_top(const AddressSpace *space);

void address_space_copy(AddressSpace *space, const AddressSpace *from);
void address_space_clear(AddressSpace *space);
