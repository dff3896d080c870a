#include "server/cli/record/words.h"

#include <string.h>

/* How many words, from `word` on, are one of our options: 0, 1, or 2 with a separate value. */
static unsigned own_length(const char *word, const GOptionEntry *options) {
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h"))
        return 1;
    if (!g_str_has_prefix(word, "--"))
        return 0;
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    for (const GOptionEntry *option = options; option->long_name; option++)
        if (g_str_equal(name, option->long_name))
            return option->arg == G_OPTION_ARG_NONE || strchr(word, '=') ? 1 : 2;
    return 0;
}

RecordWords record_words_split(char **arguments, const GOptionEntry *own_options) {
    g_autoptr(GStrvBuilder) own = g_strv_builder_new();
    g_autoptr(GStrvBuilder) perf = g_strv_builder_new();
    char **word = arguments;
    for (unsigned own_left = 1; *word && !g_str_equal(*word, "--"); word++) {
        if (!own_left)
            own_left = own_length(*word, own_options);
        g_strv_builder_add(own_left ? own : perf, *word);
        own_left -= own_left > 0;
    }
    return (RecordWords){g_strv_builder_end(own), g_strv_builder_end(perf),
                         *word ? word + 1 : word};
}

void record_words_clear(RecordWords *words) {
    g_strfreev(words->own);
    g_strfreev(words->perf);
}
