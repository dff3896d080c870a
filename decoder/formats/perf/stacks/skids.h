/* A precise event (PEBS, IBS) has the exact address of its instruction, but its stack is taken at
 * the interrupt, a few instructions later. That skid may cross calls and returns.
 *
 * Which callers are valid depends on the functions, and those are known only at the end. Until then
 * such a sample's leaf is a placeholder that identifies both addresses. */
#pragma once

#include "decoder/symbols/images.h"

#define SKID_FUNCTION "[skid]"

/* Special values of `interrupted`. */
#define SKID_TO_CALLER (NO_INDEX - 1)       /* it will be the leaf's caller: a deferred chain */
#define SKID_IN_DUMP (NO_INDEX - 2)         /* unknown; the callers were unwound from `exact` */
#define SKID_IN_SHIFTED_DUMP (NO_INDEX - 3) /* the same, with a stack pointer that we moved */

typedef struct {
    uint32_t exact, interrupted; /* locations */
    uint32_t entered;            /* where the LBR's latest call went, or NO_INDEX */
} Skid;

/* A zeroed one is empty. */
typedef struct {
    Vec(Skid) list;
    IndexMap index;
    Vec(uint32_t) by_tally; /* an index into `list`, plus one */
} Skids;

/* Returns the placeholder leaf. Only a sample's stack may hold it, and only until skids_detach. */
uint32_t skids_add(Skids *skids, Skid skid);

/* Call as soon as the profile has its tallies. Replaces each placeholder with its exact
 * location. */
void skids_detach(Skids *skids, Profile *profile);

/* Call after the locations have been symbolised. Corrects the callers of each exact location. */
void skids_resolve(const Skids *skids, Images *images);

void skids_clear(Skids *skids);
