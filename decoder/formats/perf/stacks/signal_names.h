/* Gives signal trampolines one name, whatever the C library calls them, and whether or not it does.
 */
#pragma once

#include "decoder/symbols/images.h"

/* Call once locations are named. */
void name_signal_frames(Images *images);
