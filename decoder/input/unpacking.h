/* The limit on how far an input may expand through its layers of compression and archives. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPANSION_OPTION "--max-expanded"

/* The limit and totals that all the layers of one input share. */
typedef struct {
    uint64_t limit; /* applies to `decompressed` and to `unpacked` separately */
    uint64_t decompressed, unpacked;
    bool cut; /* some layer was truncated, and returned the bytes that it had */
} Unpacking;

/* Fails, naming the limit, if `size` is past it. */
bool check_expanded(uint64_t size, uint64_t limit, GError **error);
