/* What can be said of any finished profile: how much of it has names, and how much whole stacks. */
#pragma once

#include "decoder/model/profile.h"

/* Counts each module's samples, and warns of missing symbols and cut stacks. `named_here` says that
 * the input holds addresses, so that a symbol file can help. */
void profile_check_health(Profile *profile, bool named_here);

/* Whether a fault in `part` of the samples is common enough to be told: from 5% on. */
static inline bool is_worth_a_warning(uint64_t part, uint64_t whole) {
    return part && 20 * (double)part >= (double)whole;
}

/* A share for a message, such as "54%" or "0.3%". It never rounds to 0% or 100%. */
typedef struct {
    char text[16];
} Percent;

Percent percent_of(uint64_t part, uint64_t whole);

/* Waits that we derived repeat the stacks of the switch samples, which are counted already. */
uint64_t recorded_samples(const Profile *profile, const Tally *tally);

/* Links the latest warning to the module whose file would cure it. */
void blame_module(Profile *profile, const Module *module);

static inline const Function *real_function(const Profile *profile, const Location *location) {
    return &profile->functions.at[profile->frames.at[location->first_frame].function];
}
