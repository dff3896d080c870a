/* Demangles C++ and Rust names, without parameter lists, hashes or symbol versions. Each function
 * sets `out`, and returns whether it demangled anything. They may use 4 MiB of stack. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For a name from a symbol table or from DWARF. An `@plt` suffix stays. */
bool demangle(const char *symbol, GString *out);

/* For any text, such as a frame that another profiler wrote. Unless it starts with a mangled
 * name, or holds Rust's escapes, it is copied as it is. So is what follows a mangled name. */
bool demangle_text(const char *text, GString *out);
