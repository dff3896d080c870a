/* The perf.data format. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser perf_recognise;
Reader perf_read;
