/* speedscope's own file format, as py-spy, rbspy, speedscope and our export write it. */
#pragma once

#include "decoder/formats/common/reader.h"

Recogniser speedscope_recognise;
Reader speedscope_read;
