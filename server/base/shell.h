/* For the commands that messages offer. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* The word as a shell needs it, quoted only if it must be. The caller frees it. */
static inline char *shell_word(const char *word) {
    bool plain = *word && !word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-+:,%@=")];
    return plain ? g_strdup(word) : g_shell_quote(word);
}
