/* When two recorded names are the same function. Comparisons, totals and filters all ask here. */
#pragma once

#include <stdbool.h>

enum {
    FAMILY_RULES_VERSION = 1 /* stored totals of any other version are computed again */
};

/* What a function is called in every build: its name without whatever changes from one to the next.
 * That is addresses, module versions, compiler suffixes, Rust hashes, JIT tiers and template
 * arguments. The caller frees it. */
char *function_family(const char *name);

/* Whether `name` is the recorded name itself, or its family. */
bool function_is_called(const char *recorded, const char *name);
