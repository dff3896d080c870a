/* Pyroscope's POST /ingest. The request has its parameters by their names, and "content_type". */
#pragma once

#include "decoder/push/envelope.h"

EnvelopeReader ingest_push_read;
