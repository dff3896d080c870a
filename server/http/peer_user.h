/* Which user of this machine is at the other end of a loopback connection. TCP has no SO_PEERCRED,
 * so the kernel is asked for the owner of the client's socket, as `ss` asks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether that is this process's user, or root. False if it cannot be told. */
bool peer_is_owner(int connection);

/* Fails on a system that will not tell. */
bool peer_check_lookup(int listener, GError **error);
