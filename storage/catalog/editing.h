/* What users change about a profile after its upload. An unknown id is ERROR_NOT_FOUND. */
#pragma once

#include "decoder/base/text.h"
#include "storage/store.h"

/* Each is NULL where it is left out. */
typedef struct {
    const json_t *name, *note, *pinned;
    json_t *labels; /* only those that it names; a null stands for an absent label */
} ProfileFields;

typedef struct {
    ProfileFields change;
    ProfileFields expected; /* what the editor last saw */
    unsigned max_labels;
} ProfileEdit;

/* ERROR_CONFLICT, and no change at all, if an expected field has a value that is neither the
 * expected one nor the one being set. */
bool store_edit_profile(Store *store, const char *id, ProfileEdit edit, GError **error);

/* Removes its original too, and any file that only it used. */
bool store_delete_profile(Store *store, const char *id, GError **error);

/* The same, but a pinned profile stays, with ERROR_CONFLICT. */
bool store_delete_unless_pinned(Store *store, const char *id, GError **error);
