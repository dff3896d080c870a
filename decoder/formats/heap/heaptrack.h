/* heaptrack's data files, once heaptrack_interpret has named their addresses. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser heaptrack_recognise;
Reader heaptrack_read;
