/* Takes one recording from a path to a link. */
#pragma once

#include "server/cli/push/options.h"

typedef enum {
    PUSH_DONE,
    PUSH_INCOMPLETE, /* the profile is stored, but some of its files did not arrive */
    PUSH_NO_SAMPLES,
    PUSH_FAILED,
} PushResult;

/* Uploads the recording, then what the server lacks for it, and waits for the refresh. Prints the
 * URL on standard output whenever the profile was stored; warnings and errors on standard error.
 * If the original is to be dropped, the symbol files go first. */
PushResult push_path(Client *client, const PushOptions *options, const char *path);
