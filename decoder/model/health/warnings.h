/* What the checks of a profile share in deciding on a warning and wording it. */
#pragma once

#include "decoder/model/profile.h"

/* Whether a fault in `part` of the samples is common enough to be told: from 5% on. */
static inline bool is_worth_a_warning(uint64_t part, uint64_t whole) {
    return part && 20 * (double)part >= (double)whole;
}

/* A share for a message, such as "54%" or "0.3%". It never rounds to 0% or 100%. */
typedef struct {
    char text[16];
} Percent;

Percent percent_of(uint64_t part, uint64_t whole);

/* Waits that we derived repeat the stacks of the switch samples, which are counted already.
 * Where samples are sums, the records in them count. */
uint64_t recorded_samples(const Profile *profile, const Tally *tally);

/* Links the latest warning to the module whose file would cure it. */
void blame_module(Profile *profile, const Module *module);

static inline const Function *real_function(const Profile *profile, const Location *location) {
    return &profile->functions.at[profile->frames.at[location->first_frame].function];
}
