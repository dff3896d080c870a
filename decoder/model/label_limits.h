/* What a label may hold. Its key starts with a letter. */
#pragma once

#include <glib.h>

#define LABEL_KEY_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-"

enum {
    MAX_LABEL_KEY = 128,
    MAX_LABEL_TEXT = 1024
};
