/* What the routes that take pushes share. */
#pragma once

#include "server/api/common/app.h"
#include "server/ingest/push.h"

/* Makes the reply to a push that has been stored. */
typedef bool PushReply(Request *request, const PushOutcome *outcome);

/* Receives the request's body as a push. It sets the options' client and size itself. */
bool receive_push(Request *request, SeriesPushOptions options, PushReply *reply, GError **error);
