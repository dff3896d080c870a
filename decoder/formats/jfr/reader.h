/* Java Flight Recorder files, as the JDK and async-profiler write them. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser jfr_recognise;
Reader jfr_read;
