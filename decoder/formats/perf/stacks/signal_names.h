/* Gives all signal trampolines the same name, whatever symbol the C library has for them, if
 * any. */
#pragma once

#include "decoder/symbols/images.h"

/* Call after the locations have been symbolised. */
void name_signal_frames(Images *images);
