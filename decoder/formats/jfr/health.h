/* Warns of stacks and samples that the recorder did not keep. */
#pragma once

#include "decoder/formats/jfr/samples.h"

/* Call it after jfr_samples_finish. */
void jfr_check_health(Profile *profile, const JfrSamples *samples);
