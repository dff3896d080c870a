/* Writes several parts' rows as one block, of their own tier or of the next. For storage/ only. */
#pragma once

#include "storage/objects/object_store.h"
#include "storage/series/parts.h"

/* Whether a tag is left out of roll-ups. Its values are ids, and would keep rows from adding up. */
bool tag_is_in_slices_only(const char *key);

/* Adds `more` to `size`, unless one rewrite may not take so much. That bounds its memory. */
bool part_size_add(PartSize *size, PartSize more);

typedef struct {
    const Part *inputs; /* of one service, tier and window */
    unsigned count;
    Tier tier;
    int64_t expired; /* earlier rows are left out */
} Rewrite;

/* Describes the result in `block`, but for its object. It may have no rows. */
bool rewrite_to_file(ObjectStore *objects, Rewrite rewrite, int fd, Part *block, GError **error);
