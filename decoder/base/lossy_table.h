/* A direct-mapped cache that grows as it is written, so a small input pays for few pages. An entry
 * may be replaced at any time, or be found under another hash, so it must identify itself. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    unsigned shift, last_shift; /* of a hash, to the index of its slot */
    size_t writes_left;         /* until it grows */
    void *block;
} LossyShape;

#define LossyTable(Type)                                                                           \
    struct {                                                                                       \
        __typeof__(Type) *slots;                                                                   \
        LossyShape shape;                                                                          \
    }

void *lossy_allocate(LossyShape *shape, size_t slot_size, unsigned first_bits, unsigned last_bits);
void *lossy_grow(LossyShape *shape, const void *slots, size_t slot_size);

/* It starts with 2^first_bits zeroed slots, none of which straddles two cache lines. */
#define lossy_init(table, first_bits, last_bits)                                                   \
    ((table)->slots =                                                                              \
         lossy_allocate(&(table)->shape, sizeof *(table)->slots, (first_bits), (last_bits)))

#define lossy_clear(table) g_clear_pointer(&(table)->shape.block, g_free)

/* It uses the hash's high bits. */
#define lossy_slot(table, hash) (&(table)->slots[(uint64_t)(hash) >> (table)->shape.shift])

/* The same for a slot that will be replaced. This may move all the slots. */
#define lossy_replace(table, hash)                                                                 \
    ((void)(G_UNLIKELY(!--(table)->shape.writes_left) &&                                           \
            ((table)->slots =                                                                      \
                 lossy_grow(&(table)->shape, (table)->slots, sizeof *(table)->slots))),            \
     lossy_slot(table, hash))
