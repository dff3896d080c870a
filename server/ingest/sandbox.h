#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Confines this process for good. It keeps its descriptors and may receive more, but cannot open a
 * file or a socket, start a process or signal another. Its heap stops at `max_memory` bytes, and
 * files that it writes at `max_file_size`. */
bool sandbox_enter(uint64_t max_memory, uint64_t max_file_size, GError **error);
