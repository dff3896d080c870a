/* The pprof format, once any gzip is off. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser pprof_recognise;
Reader pprof_read;
