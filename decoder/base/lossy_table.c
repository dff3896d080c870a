#include "decoder/base/lossy_table.h"

#include <string.h>

#include "decoder/base/pages.h"

enum {
    GROWTH_BITS = 2
};

static size_t slot_count(const LossyShape *shape) {
    return (size_t)1 << (64 - shape->shift);
}

static char *allocate_slots(LossyShape *shape, size_t slot_size) {
    shape->writes_left = shape->shift > shape->last_shift ? slot_count(shape) : SIZE_MAX;
    char *block = shape->block = table_allocate(slot_count(shape) * slot_size + CACHE_LINE, 1);
    return block + -(uintptr_t)block % CACHE_LINE;
}

void *lossy_allocate(LossyShape *shape, size_t slot_size, unsigned first_bits, unsigned last_bits) {
    *shape = (LossyShape){64 - first_bits, 64 - last_bits};
    return allocate_slots(shape, slot_size);
}

/* An entry is copied to each slot that its hash could now select. */
void *lossy_grow(LossyShape *shape, const void *slots, size_t slot_size) {
    g_autofree void *old = shape->block;
    unsigned added_bits = MIN(GROWTH_BITS, shape->shift - shape->last_shift);
    shape->shift -= added_bits;
    char *grown = allocate_slots(shape, slot_size);
    for (size_t i = 0; i < slot_count(shape); i++)
        memcpy(grown + i * slot_size, (const char *)slots + (i >> added_bits) * slot_size,
               slot_size);
    return grown;
}
