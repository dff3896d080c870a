/* What users change about a profile after its upload. An unknown id is ERROR_NOT_FOUND. */
#pragma once

#include "decoder/base/text.h"
#include "storage/store.h"

/* Each member is NULL to leave that alone. */
typedef struct {
    const json_t *name, *note, *pinned;
    json_t *labels; /* merged in; a null removes its label */
    unsigned max_labels;
} ProfileEdit;

bool store_edit_profile(Store *store, const char *id, ProfileEdit edit, GError **error);

/* Removes its original too, and any file that only it used. */
bool store_delete_profile(Store *store, const char *id, GError **error);
