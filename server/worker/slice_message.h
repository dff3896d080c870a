/* A slice as a worker sends it: its head as JSON, a NUL, and its packed profile. */
#pragma once

#include "decoder/push/envelope.h"

GBytes *slice_message_new(const SliceHead *head, const Profile *profile);

/* The message is untrusted. The caller releases `head->labels` and `*packed`. */
bool slice_message_read(GBytes *message, SliceHead *head, GBytes **packed);
