#pragma once

#include "decoder/base/cursor.h"

enum {
    BUILD_ID_MAX_BYTES = 20 /* perf keeps no more, so no more is ever compared */
};

/* Lower-case hex; empty if there is none. */
typedef struct {
    char hex[2 * BUILD_ID_MAX_BYTES + 1];
} BuildId;

/* Without the zeros that older perf adds to an id of less than 20 bytes. */
BuildId build_id_from_bytes(Cursor bytes);

/* Finds the GNU build-id among ELF notes. */
BuildId build_id_from_notes(Cursor notes, unsigned alignment);

/* Whether `text` could be a BuildId's hex, and so is safe in a path. */
bool build_id_is_valid(const char *text);

/* From lower-case hex that build_id_is_valid accepts. Padding is removed, as in
 * build_id_from_bytes. */
BuildId build_id_from_hex(const char *hex);

/* As older perf writes it: 20 bytes, with zeros at the end. An empty one stays empty. */
BuildId build_id_padded(const BuildId *id);

/* Padding makes no difference. */
bool build_id_equal(const BuildId *a, const BuildId *b);
