/* A data folder that lasts as long as the process, and decodes into it by a scripted worker. */
#pragma once

#include "server/worker/supervisor.h"
#include "tests/unit/support/folder.h"

Store *archive_store(void);

/* As supervise_decode. It is offered no file of this machine. */
bool archive_decode(WorkKind kind, Cursor script, Decoded *decoded, GError **error);

/* `labels` are keys and values in turn, and end with NULL. */
ProfileId archive_add(const Decoded *decoded, const char *const *labels);
