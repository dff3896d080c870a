#include "decoder/formats/perf/stacks/skids.h"

#include "decoder/formats/perf/stacks/call_sites.h"
#include "decoder/model/health/health.h"
#include "decoder/model/health/stack_health.h"

#define SKID_BIT (UINT32_C(1) << 31)

enum {
    MAX_CALLS_CROSSED = 8
};

uint32_t skids_add(Skids *skids, Skid skid) {
    uint32_t index = index_map_intern(&skids->index, pair_key(skid.exact, skid.interrupted),
                                      skid.entered, skids->list.count);
    if (index == skids->list.count)
        vec_push(&skids->list, skid);
    return index | SKID_BIT;
}

void skids_detach(Skids *skids, Profile *profile) {
    if (!skids->list.count)
        return;
    vec_extend(&skids->by_tally, profile->tallies.count);
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        uint32_t stack = profile->tallies.at[i].stack, leaf = profile->stacks.at[stack].location;
        if (stack != EMPTY_STACK && leaf & SKID_BIT)
            skids->by_tally.at[i] = (leaf & ~SKID_BIT) + 1;
    }
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint32_t *leaf = &profile->stacks.at[i].location;
        if (*leaf & SKID_BIT)
            *leaf = skids->list.at[*leaf & ~SKID_BIT].exact;
    }
}

void skids_clear(Skids *skids) {
    vec_clear(&skids->list);
    vec_clear(&skids->by_tally);
    index_map_clear(&skids->index);
}

typedef struct {
    Profile *profile;
    CallSites sites;
} Resolver;

static uint32_t function_at(const Profile *profile, uint32_t location) {
    return profile->frames.at[profile->locations.at[location].first_frame].function;
}

/* Whether the stack has no real frame. */
static bool is_root(const Profile *profile, uint32_t stack) {
    return stack == EMPTY_STACK || is_truncated_location(profile, profile_leaf(profile, stack));
}

/* Adds the function at `location` as a caller. The call site is unknown, so it has no line or
 * inlines. */
static uint32_t with_bare_caller(Profile *profile, uint32_t callers, uint32_t location) {
    Frame frame = {.function = function_at(profile, location)};
    return profile_stack(profile, callers, profile_named_location(profile, frame));
}

/* Adds a [skid] marker: the callers are real, but none is known to have made the last call. */
static uint32_t with_gap(Profile *profile, uint32_t callers) {
    if (is_root(profile, callers))
        return callers;
    Function marker = {.name = profile_name(profile, SKID_FUNCTION), .unnamed = true};
    Frame frame = {.function = profile_function(profile, marker)};
    return profile_stack(profile, callers, profile_named_location(profile, frame));
}

/* The innermost frame of `function` among those that a skid can have added, or EMPTY_STACK. */
static uint32_t recent_frame(const Profile *profile, uint32_t stack, uint32_t function) {
    for (unsigned i = 0; i < MAX_CALLS_CROSSED && stack != EMPTY_STACK; i++) {
        if (function_at(profile, profile->stacks.at[stack].location) == function)
            return stack;
        stack = profile->stacks.at[stack].caller;
    }
    return EMPTY_STACK;
}

/* `callers` are those of the interrupted location. */
static uint32_t callers_after_skid(Resolver *self, Skid skid, uint32_t callers) {
    Profile *profile = self->profile;
    CallSites *sites = &self->sites;
    uint32_t function = function_at(profile, skid.exact);
    if (function == function_at(profile, skid.interrupted) ||
        (skid.entered != NO_INDEX && function == function_at(profile, skid.entered)))
        return callers;

    /* The function has returned to the interrupted one. */
    if (call_sites_has_call(sites, skid.interrupted, skid.exact))
        return with_bare_caller(profile, callers, skid.interrupted);

    /* The sampled function's frame is gone from the chain, or its caller has made another call. */
    Stack caller = profile->stacks.at[callers];
    if (callers != EMPTY_STACK && function != function_at(profile, caller.location)) {
        if (call_sites_returning_from(sites, caller.location, skid.exact) == CALL_TO_CALLEE)
            return callers;
        if (call_sites_has_call(sites, caller.location, skid.exact))
            return with_bare_caller(profile, caller.caller, caller.location);
    }

    /* The sampled function has made a call. */
    uint32_t own = recent_frame(profile, callers, function);
    if (own != EMPTY_STACK)
        return profile->stacks.at[own].caller;

    /* The sampled function has made a tail call, or its callee has no frame yet, which hides it
     * from the chain. */
    if (call_sites_has_branch(sites, skid.exact, skid.interrupted))
        return callers;
    if (call_sites_follows_call(sites, skid.interrupted))
        callers = with_bare_caller(profile, callers, skid.interrupted);
    return with_gap(profile, callers);
}

/* The first caller came from a word of the stack that may not be the function's return address. */
static uint32_t checked_callers(Resolver *self, Skid skid, uint32_t callers) {
    Profile *profile = self->profile;
    if (is_root(profile, callers))
        return callers;
    Stack caller = profile->stacks.at[callers];
    CallKind call = call_sites_returning_from(&self->sites, caller.location, skid.exact);
    bool is_shifted = skid.interrupted == SKID_IN_SHIFTED_DUMP;
    if (call == CALL_TO_CALLEE || (call == CALL_UNKNOWN && !is_shifted))
        return callers;
    uint32_t own = recent_frame(profile, callers, function_at(profile, skid.exact));
    if (call != CALL_ABSENT && own != EMPTY_STACK)
        return profile->stacks.at[own].caller;
    if (call == CALL_ELSEWHERE && !is_shifted)
        return with_gap(profile, callers);
    /* Code that starts a thread or a coroutine may have pushed its address without a call. */
    if (caller.caller == EMPTY_STACK && !is_shifted)
        return callers;
    return profile_stack(profile, EMPTY_STACK, profile_cut_location(profile, (Cut){CUT_BY_SKID}));
}

static uint32_t callers_of(Resolver *self, Skid skid, uint32_t callers) {
    if (skid.interrupted == SKID_IN_DUMP || skid.interrupted == SKID_IN_SHIFTED_DUMP)
        return checked_callers(self, skid, callers);
    if (skid.interrupted == SKID_TO_CALLER) {
        if (is_root(self->profile, callers))
            return callers;
        skid.interrupted = self->profile->stacks.at[callers].location;
        callers = self->profile->stacks.at[callers].caller;
    }
    return callers_after_skid(self, skid, callers);
}

void skids_resolve(const Skids *skids, Images *images) {
    Profile *profile = images->profile;
    Resolver self = {profile, call_sites_make(images)};
    for (uint32_t i = 0; i < skids->by_tally.count; i++) {
        if (!skids->by_tally.at[i])
            continue;
        Stack leaf = profile->stacks.at[profile->tallies.at[i].stack];
        uint32_t callers =
            callers_of(&self, skids->list.at[skids->by_tally.at[i] - 1], leaf.caller);
        if (callers != leaf.caller)
            profile->tallies.at[i].stack =
                vec_push(&profile->stacks, (Stack){callers, leaf.location});
    }
    call_sites_clear(&self.sites);
}
