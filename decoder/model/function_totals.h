/* The self and total weight of every function name, for all of a profile's events. They are what
 * `top?by=name` gives, but each event costs only its own stacks, not the whole profile. */
#pragma once

#include "decoder/model/profile.h"

/* Holds no pointers or padding, because it crosses a socket as it is. */
typedef struct {
    uint32_t event;
    uint32_t function; /* stands for all the functions of that name */
    uint64_t self, total;
} FunctionTotal;

typedef Vec(FunctionTotal) FunctionTotals;

/* Fills an empty `totals`, by event and then as `top` sorts. `outline` must be the result of
 * profile_outline. False as soon as there are more than `limit`. */
bool function_totals_add_up(const Profile *outline, uint32_t limit, FunctionTotals *totals);
