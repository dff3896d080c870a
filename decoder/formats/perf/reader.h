/* The perf.data format. */
#pragma once

#include "decoder/decode.h"
#include "decoder/input/window.h"

bool perf_recognise(Cursor head);
bool perf_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error);
