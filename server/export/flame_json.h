/* The flame graph's data, as columns. */
#pragma once

#include "server/query/flame.h"

enum {
    DEFAULT_FLAME_NODES = 8000
};

GString *flame_to_json(const Flame *flame);

/* The same for storing, and back. What was packed in another layout does not unpack: NULL. */
GBytes *flame_pack(const Flame *flame);
GString *flame_unpack_json(GBytes *packed);
