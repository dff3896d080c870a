/* Inspects a program's instructions to find which function calls which. Arguments are locations,
 * and a callee is identified by any location in it. Nothing is found without the executable. */
#pragma once

#include "decoder/symbols/images.h"

typedef struct {
    Images *images;
    IndexMap cache;
} CallSites;

static inline CallSites call_sites_make(Images *images) {
    return (CallSites){.images = images};
}

/* Whether the function at `from` has a nearby call to the callee, directly or through its PLT
 * entry. */
bool call_sites_has_call(CallSites *sites, uint32_t from, uint32_t callee);

/* The same for a call or a jump. */
bool call_sites_has_branch(CallSites *sites, uint32_t from, uint32_t callee);

/* Whether the instruction before an exact location is a call. */
bool call_sites_follows_call(CallSites *sites, uint32_t location);

typedef enum {
    CALL_ABSENT,
    CALL_TO_CALLEE, /* or to a function that jumps to it */
    CALL_ELSEWHERE, /* to another function */
    CALL_UNKNOWN,   /* through a pointer, by a signal, or in code that is not available */
} CallKind;

/* Classifies the call instruction at a caller's location, which is a return address minus one. */
CallKind call_sites_returning_from(CallSites *sites, uint32_t caller, uint32_t callee);

void call_sites_clear(CallSites *sites);
