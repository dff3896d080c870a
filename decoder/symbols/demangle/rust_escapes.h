/* What is left of a name in Rust's older mangling once a C++ demangler has been over it:
 *
 *     _$LT$shop..Cart$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* If `name` is one, turns its escapes into characters, drops its hash and returns true. A hash
 * alone makes it one only if the name `was_mangled`. */
bool rust_unescape(GString *name, bool was_mangled);
