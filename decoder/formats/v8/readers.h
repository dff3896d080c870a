/* V8's profiles, as its inspector protocol gives them to Node.js, Deno and Chrome's DevTools. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser cpuprofile_recognise, heapprofile_recognise;
Reader cpuprofile_read, heapprofile_read;
