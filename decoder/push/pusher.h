/* Connect's push.v1.PusherService/Push: labelled pprof profiles. The request has "is_json". */
#pragma once

#include "decoder/push/envelope.h"

EnvelopeReader pusher_push_read;
