/* Source text. It comes from a profile's attachments or from a --source-path folder, and never from
 * the path that the debug information names, which an uploader could aim at any file. */
#pragma once

#include "server/api/selection.h"

/* Lines `first` to `last` of the file recorded as `path`, as far as it has them, in an array. NULL
 * if the file is not to be had. */
json_t *source_lines(const Request *request, const Selected *selected, const char *path,
                     uint32_t first, uint32_t last);
