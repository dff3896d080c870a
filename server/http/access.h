/* Who may ask. Personal mode trusts every user of this machine, and so must make sure that a
 * request is not a web page's or a proxy's. */
#pragma once

#include "server/http/request.h"

/* Whether a host name or address, without a port, can only mean this machine. */
bool is_loopback_name(const char *host);

bool access_check(const Request *request, GError **error);
