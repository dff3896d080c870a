/* A data folder that lasts as long as the process, and decodes into it by a scripted worker. */
#pragma once

#include "server/worker/supervisor.h"
#include "tests/unit/support/folder.h"

Store *archive_store(void);
const char *archive_folder(void);
DecodeContext *archive_decoding(void);

/* As supervise_decode, with an input of its own. It is offered no file of this machine. */
bool archive_decode(DecodeTask task, Cursor script, Decoded *decoded, GError **error);

/* `labels` are keys and values in turn, and end with NULL. */
ProfileId archive_add(const Decoded *decoded, const char *const *labels);

/* Adds the service `app`, with two pods and the events cpu and inuse_space: a slice every quarter
 * of an hour for three hours from the Unix second 1700000000. The last hour's are in the log. */
void archive_add_series(void);
