/* A push whose body is one profile, in any format that an upload takes. */
#pragma once

#include "decoder/push/envelope.h"

EnvelopeReader file_push_read;
