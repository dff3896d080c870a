/* Reads the machine and the command from a comment line of `perf script --header`. */
#pragma once

#include "decoder/formats/common/builder.h"

void perf_script_take_comment(Builder *builder, Text line);
