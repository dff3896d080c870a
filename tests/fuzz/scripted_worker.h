/* Takes the place of server/worker/process.c, with a worker that says what a script tells it to.
 *
 * Each part of a script starts with a letter. From 'a' on it is a MessageType, and a body follows:
 * a profile, a slice or a chunk without its envelope, or a struct without the zeros in its middle,
 * for which STRUCT_GAP stands. A sound profile that ends the script is followed by what a real
 * worker would send. The other letters are below. */
#pragma once

#include "decoder/base/cursor.h"

enum {
    SAY_RAW_BYTES = 'y',
    DIE_IN_IMAGE = 'z', /* whose number follows; the next worker goes on with the script */
    STRUCT_GAP = 0xff,
};

/* Borrows `script`. */
void scripted_worker_load(Cursor script);
