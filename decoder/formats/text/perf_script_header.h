/* What `perf script --header` says of the machine and the command. */
#pragma once

#include "decoder/formats/common/builder.h"

void perf_script_take_comment(Builder *builder, Text line);
