/* Gives all signal trampolines one name, whether or not the C library has a symbol for them. */
#pragma once

#include "decoder/symbols/images.h"

/* Call after the locations have been symbolised. */
void name_signal_frames(Images *images);
