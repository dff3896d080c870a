/* The pprof format, once any gzip is off. */
#pragma once

#include "decoder/formats/formats.h"

Recogniser pprof_recognise;
Reader pprof_read;
