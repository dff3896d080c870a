#pragma once

#include <glib.h>

/* Sets `out` to a symbol as people know it: C++ and Rust demangled, with no parameter list and no
 * symbol version. An `@plt` suffix stays. */
void demangle(const char *symbol, GString *out);
