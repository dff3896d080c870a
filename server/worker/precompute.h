/* The worker's last step: it packs its profile, and precomputes what most queries read. */
#pragma once

#include "decoder/model/profile.h"
#include "server/worker/channel.h"

enum {
    MAX_FIRST_VIEW_SIZE = 16 << 20 /* of its JSON */
};

typedef void ResultSender(MessageType type, const void *body, size_t size);

/* Sends the profile, its outline where that halves the stacks, its function totals and its first
 * view, in that order. Frees `profile`. Fails if it is past the limits of
 * storage/catalog/row_limits.h. */
bool precompute_and_send(Profile *profile, ResultSender *send, GError **error);
