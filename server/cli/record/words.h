/* The words of `stackyard record`, sorted by whom they are for. */
#pragma once

#include <glib.h>

typedef struct {
    char **own; /* from the command's name on, for cli_parse */
    char **perf;
    char **command; /* what follows `--`; borrowed */
} RecordWords;

/* GLib's parser cannot do this: it would take the letters of a word like -ecache-misses for its
 * own. */
RecordWords record_words_split(char **arguments, const GOptionEntry *own_options);
void record_words_clear(RecordWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordWords, record_words_clear)
