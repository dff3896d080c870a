/* Adds up OTLP profiles of one sample type as one slice. */
#pragma once

#include "decoder/formats/common/reader.h"
#include "decoder/push/otlp_dictionary.h"

/* There is at least one of `profiles`, and all have the same types and period. */
Profile *otlp_samples_read(OtlpDictionary *dictionary, const Cursor *profiles, uint32_t count,
                           const DecodeOptions *options, GError **error);
