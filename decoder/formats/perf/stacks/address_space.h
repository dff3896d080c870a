/* The executable mappings of one process, or of the kernel, at one moment. A zeroed one is empty.
 */
#pragma once

#include "decoder/formats/perf/file/format.h"
#include "decoder/symbols/images.h"

typedef struct {
    uint64_t start, end;
    uint64_t offset; /* in the image, of `start` */
    Image *image;
} Mapping;

typedef struct {
    Vec(Mapping) mappings; /* sorted and disjoint */
    uint32_t version;      /* set by the owner: spaces with one version have the same mappings */
    unsigned *refcount; /* the reference count of `mappings` after a fork; NULL if never shared */
} AddressSpace;

/* The new mapping replaces whatever it overlaps; one without an image leaves a hole. Returns
 * whether anything changed. */
bool address_space_map(AddressSpace *space, Mapping mapping);

const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* The space that addresses of this mode are in. Nothing is known of a guest's or a hypervisor's. */
static inline const AddressSpace *space_of_mode(CpuMode mode, const AddressSpace *kernel,
                                                const AddressSpace *user) {
    static const AddressSpace nothing_mapped;
    if (mode == MODE_KERNEL)
        return kernel;
    return mode == MODE_USER ? user : &nothing_mapped;
}

/* The highest mapped address, or 0. */
uint64_t address_space_top(const AddressSpace *space);

/* Copies on write, so a server that forks for every request costs little. */
void address_space_copy(AddressSpace *space, AddressSpace *from);

/* Makes every mapping of JIT code belong to `image`. */
void address_space_adopt_jit(AddressSpace *space, Image *image);
void address_space_clear(AddressSpace *space);
