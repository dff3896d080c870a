/* The scheme, host and port that name a server. */
#pragma once

#include <stdbool.h>

/* Whether a host name or address, without a port, can only mean this machine. */
bool is_loopback_name(const char *host);

/* An http or https URL in lower case, without a default port or final slash, for the caller to
 * free. NULL if it is none, or has a user, path or query. */
char *origin_of(const char *url);

bool origin_is_loopback(const char *origin);
