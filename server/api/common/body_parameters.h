/* The parameters that say what a body holds, for an upload or a push. */
#pragma once

#include "decoder/model/given_event.h"
#include "server/http/request.h"

/* Reads _format, _event and _unit. `*format` stays NULL if it is not given. */
bool read_format_options(Request *request, const char **format, GivenEvent *event, GError **error);

/* Maps the parameters that have not been read to their values. `options` lists the route's own, for
 * the message about an unknown one. */
GHashTable *read_labels(const Request *request, const char *options, GError **error);
