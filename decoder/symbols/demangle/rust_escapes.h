/* A name in Rust's legacy mangling still has escapes and a hash after C++ demangling:
 *
 *     _$LT$shop..Cart$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* If `name` has this form, decodes its escapes, drops its hash and returns true. A hash alone is
 * enough only if the name `was_mangled`. */
bool rust_unescape(GString *name, bool was_mangled);
