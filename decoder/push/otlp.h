/* OpenTelemetry's ExportProfilesServiceRequest. The request has `is_json`. */
#pragma once

#include "decoder/push/envelope.h"

EnvelopeReader otlp_push_read;
