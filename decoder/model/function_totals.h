/* The self and total weight of every function name and family, for all of a profile's events. Each
 * event costs only its own stacks, not the whole profile.
 *
 * A frame counts towards its recorded name and towards its family (family.h), and a stack counts
 * once in each. So the row `parse` covers `parse` and `parse.cold`, which also has its own. */
#pragma once

#include "decoder/model/profile.h"

/* This and FamilyLink hold no pointers or padding, because they are packed as they are. */
typedef struct {
    uint32_t event;
    uint32_t name; /* an index into FunctionTotals.names */
    uint64_t self, total;
} FunctionTotal;

/* A recorded name whose family is another name. Both are indices into FunctionTotals.names. */
typedef struct {
    uint32_t name, family;
} FamilyLink;

/* It borrows from the packed totals and from the profile. */
typedef struct {
    const FunctionTotal *rows; /* by event, then heaviest first */
    const FamilyLink *links;
    uint32_t row_count, link_count;
    Vec(const char *) names; /* one for each of the profile's functions, then the other families */
    const char *hottest; /* the recorded name with most self weight of the default event, or NULL */
} FunctionTotals;

/* The totals, packed for function_totals_unpack. `outline` must be the result of profile_outline.
 * NULL as soon as there are more than `limit` rows. */
GBytes *function_totals_add_up(const Profile *outline, uint32_t limit);

/* Trusts nothing: NULL unless every index is in range, every name clean and every weight possible
 * in this profile. */
FunctionTotals *function_totals_unpack(GBytes *packed, const Profile *profile);
void function_totals_free(FunctionTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionTotals, function_totals_free)
