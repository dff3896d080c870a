#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets `out` to a symbol as people know it: C++ and Rust demangled, with no parameter list and no
 * symbol version. An `@plt` suffix stays. Tells whether it was demangled. */
bool demangle(const char *symbol, GString *out);
