/* The folders of --source-path, and which of their files a recorded path may stand for. An option
 * is FOLDER, or BUILD_PREFIX=FOLDER for a checkout of what was built in BUILD_PREFIX. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path; /* of a regular file that really lies in a folder */
    /* The paths say that it is the recorded file, rather than that they merely end alike. */
    bool is_same_path;
    size_t ending; /* where the part that matched starts in the recorded path */
} SourceCandidate;

/* An array of SourceCandidate, with longer endings first in each folder. `options` may be NULL.
 * Hidden files and folders are left out. */
GArray *source_candidates(char **options, const char *recorded);

/* The FOLDER of an option; borrowed from it. */
const char *source_option_folder(const char *option);
