#pragma once

#include "decoder/base/cursor.h"

enum {
    BUILD_ID_MAX_BYTES = 20 /* perf keeps no more, so no more is ever compared */
};

/* Lower-case hex; empty if there is none. */
typedef struct {
    char hex[2 * BUILD_ID_MAX_BYTES + 1];
} BuildId;

BuildId build_id_from_bytes(Cursor bytes);

/* Finds the GNU build-id among ELF notes. */
BuildId build_id_from_notes(Cursor notes, unsigned alignment);

/* Whether `text` could be a BuildId's hex, and so is safe in a path. */
bool build_id_is_valid(const char *text);

static inline bool build_id_equal(const BuildId *a, const BuildId *b) {
    return strcmp(a->hex, b->hex) == 0;
}
