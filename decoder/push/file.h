/* A push whose body is one profile, in any format that an upload takes. The request may have
 * a "kind", which is "mutex" or "block". */
#pragma once

#include "decoder/push/envelope.h"

EnvelopeReader file_push_read;
