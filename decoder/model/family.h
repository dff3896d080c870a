#pragma once

/* What a function is called in every build: its name without whatever changes from one to the next.
 * That is addresses, module versions, compiler suffixes, Rust hashes, JIT tiers and template
 * arguments. The caller frees it. */
char *function_family(const char *name);
