/* Turns pprof's locations into the profile's stacks, naming those that are only addresses. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/common/reader.h"
#include "decoder/formats/pprof/references.h"

/* By path, the stack of the samples that end there. The caller frees it. */
uint32_t *pprof_stacks(References *references, Builder *builder, const DecodeOptions *options);
