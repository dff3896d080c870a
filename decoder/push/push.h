/* Decodes the body of a push into slices. To add a protocol, write a reader and add a row. */
#pragma once

#include "decoder/push/envelope.h"

/* The request's member "protocol" picks the reader. */
bool decode_push(const Envelope *envelope, GError **error);
