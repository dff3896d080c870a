#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Elsewhere a confined process can still stat a path, and so learn that a file exists. */
#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#define SANDBOX_HIDES_PATHS 1
#else
#define SANDBOX_HIDES_PATHS 0
#endif

/* Compiles the filter of system calls, so that processes forked later need not. Gives an errno. */
int sandbox_prepare(void);

/* Confines this process for good. It keeps its descriptors and may receive more, but cannot open a
 * file or a socket, start a process or signal another. Its heap stops at `max_memory` bytes, and
 * files that it writes at `max_file_size`. */
bool sandbox_enter(uint64_t max_memory, uint64_t max_file_size, GError **error);
