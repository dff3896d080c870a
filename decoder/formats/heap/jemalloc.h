/* jemalloc's heap profiles, in the format heap_v2. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser jemalloc_recognise;
Reader jemalloc_read;
