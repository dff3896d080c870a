/* What a program's instructions say about who calls whom. Arguments are locations, and a callee is
 * given by any location in it. Without the executable, nothing is found. */
#pragma once

#include "decoder/symbols/images.h"

typedef struct {
    Images *images;
    IndexMap answers;
} CallSites;

/* Whether the function at `from` calls the callee near there, directly or through its PLT entry. */
bool call_sites_has_call(CallSites *sites, uint32_t from, uint32_t callee);

/* The same for a call or a jump. */
bool call_sites_has_branch(CallSites *sites, uint32_t from, uint32_t callee);

/* Whether the instruction before an exact location is a call. */
bool call_sites_follows_call(CallSites *sites, uint32_t location);

typedef enum {
    CALL_ABSENT,
    CALL_TO_IT,     /* or to a function that jumps to it */
    CALL_ELSEWHERE, /* to another function */
    CALL_UNKNOWN,   /* through a pointer, by a signal, or in code that is not at hand */
} CallKind;

/* The call that a caller's location, which is a return address less one, is part of. */
CallKind call_sites_returning_from(CallSites *sites, uint32_t caller, uint32_t callee);

void call_sites_clear(CallSites *sites);
