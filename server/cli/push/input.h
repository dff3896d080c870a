/* What the user asked to push, open and ready to send. */
#pragma once

#include "decoder/base/fd.h"
#include "server/client/body.h"

typedef struct {
    Body *body;
    char *name; /* for the profile */
    char *path; /* from which it can be decoded, even if it came through a pipe */
    Fd spool;
    bool is_tar; /* that `body` makes */
} PushInput;

/* Takes a file, a pipe, "-" for standard input, or a `--threads` or `--kcore` folder. */
PushInput *push_input_open(const char *path, GError **error);

/* Has another file go with the recording, in one tar. */
bool push_input_add(PushInput *input, const char *name, int fd, GError **error);

void push_input_free(PushInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PushInput, push_input_free)
