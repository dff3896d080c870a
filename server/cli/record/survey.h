/* Finds the runtimes that a command will start, by reading it and its scripts. Nothing is run. */
#pragma once

#include "server/host/runtimes.h"

typedef struct {
    unsigned word_count;
    unsigned program; /* the index of the first word that is not a wrapper's, such as env's */
    const RuntimeSetup *direct;    /* NULL unless that word is a runtime's own program */
    char *programs[RUNTIME_COUNT]; /* the path of each runtime that was found; "" if not known */
    GString *text;                 /* the command and its scripts */
    GHashTable *visited;           /* words */
    char *search_path;
} Survey;

/* `command` has at least one word. */
Survey survey_command(char **command);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)
