/* Where perf writes: a private temporary folder, unless the user named a file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    char *path;         /* for perf's -o */
    char *folder;       /* NULL if the path is the user's */
    struct stat before; /* of what was at the user's path; zeroed if nothing */
} Output;

/* `chosen` is the user's path or NULL. A temporary file is named after `program`, if there is one,
 * and its profile in turn after the file. */
bool output_init(Output *output, const char *chosen, const char *program, GError **error);

/* Removes the temporary folder if no recording is left in it. */
void output_clear(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

/* The paths of the recordings that perf wrote, oldest first: several with --switch-output, and none
 * if it failed. The caller frees them. */
GPtrArray *output_recordings(const Output *output);

/* Removes one of those, unless it is the user's own file. */
void output_discard(const Output *output, const char *recording);
