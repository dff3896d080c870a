/* The server's checks of what precompute.h sends. Each takes one message's untrusted body into
 * `decoded`, in time that is linear in its expanded size and about `max_memory` bytes at most.
 * Each is false without an error if the message comes out of order. */
#pragma once

#include "storage/catalog/decoded.h"

bool result_take_profile(Decoded *decoded, GBytes *body, uint64_t max_memory, GError **error);
bool result_take_outline(Decoded *decoded, GBytes *body, uint64_t max_memory, GError **error);
bool result_take_totals(Decoded *decoded, GBytes *body, GError **error);
bool result_take_first_view(Decoded *decoded, GBytes *body, GError **error);
