#include "decoder/profile/stack_health.h"

#include "decoder/profile/health.h"

enum {
    DEEPEST_WHOLE = MAX_STACK_DEPTH - 2 /* that no reader cuts */
};

static bool has_function(const Profile *profile, Name name) {
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (profile->functions.at[i].name == name)
            return true;
    return false;
}

/* For each stack under [truncated], the module of its rootmost real frame, plus one; else 0. */
static uint32_t *find_cuts(const Profile *profile, Name marker) {
    uint32_t *cut_in = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint32_t caller = profile->stacks.at[i].caller;
        const Location *location = profile_leaf(profile, i);
        if (caller == EMPTY_STACK)
            cut_in[i] = real_function(profile, location)->name == marker;
        else if (cut_in[caller] && profile->stacks.at[caller].caller == EMPTY_STACK)
            cut_in[i] = location->module + 1;
        else
            cut_in[i] = cut_in[caller];
    }
    return cut_in;
}

/* `cut_in` is NULL if no stack is cut. */
static void check_stacks(Profile *profile, const uint32_t *cut_in, uint64_t too_deep,
                         uint64_t total) {
    uint64_t cut = 0;
    const Module *worst = &profile->modules.at[NO_MODULE];
    for (uint32_t i = 0; cut_in && i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        if (!cut_in[tally->stack])
            continue;
        uint64_t samples = recorded_samples(profile, tally);
        Module *module = &profile->modules.at[cut_in[tally->stack] - 1];
        cut += samples;
        if (module->path && module->kind == MODULE_USER && !module->has_executable)
            module->cut_samples += samples;
        worst = module->cut_samples > worst->cut_samples ? module : worst;
    }
    json_object_set_new(profile->details, "cut_stacks", count_to_json(cut + too_deep));
    if (!is_worth_a_warning(cut, total))
        return;
    if (worst->cut_samples <= cut / 3) {
        profile_warn(
            profile, "cut-stacks",
            "record more of each stack, with `--call-graph dwarf,32768` or at most `dwarf,65528`",
            "%s of samples have a stack that stops short of its root; they hang under [truncated]",
            percent_of(cut, total).text);
        return;
    }
    profile_warn(
        profile, "cut-stacks", "put the very file that ran in a --symbol-path folder",
        "%s of samples have a stack that stops short of its root, %s because unwinding needs "
        "the file %s; they hang under [truncated]",
        percent_of(cut, total).text, percent_of(worst->cut_samples, total).text,
        path_base_name(profile_text(profile, worst->path)));
    blame_module(profile, worst);
}

/* Gives the samples whose stacks we cut ourselves, and takes those out of `cut_in`. */
static uint64_t check_depth(Profile *profile, uint32_t *cut_in, uint64_t total) {
    g_autofree uint16_t *depths = g_new0(uint16_t, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        depths[i] = (uint16_t)MIN(depths[profile->stacks.at[i].caller] + 1, MAX_STACK_DEPTH);

    uint64_t cut = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        if (cut_in[tally->stack] && depths[tally->stack] > DEEPEST_WHOLE)
            cut += recorded_samples(profile, tally);
    }
    for (uint32_t i = 1; cut && i < profile->stacks.count; i++)
        cut_in[i] = depths[i] > DEEPEST_WHOLE ? 0 : cut_in[i];
    if (cut)
        profile_warn(profile, "deep-stacks", "fold the recursion to see what the kept frames hold",
                     "%s of samples have a stack past the limit of %d frames; its leafward part "
                     "hangs under [truncated]",
                     percent_of(cut, total).text, MAX_STACK_DEPTH);
    return cut;
}

void profile_check_stacks(Profile *profile, uint64_t total, bool named_here) {
    Name marker = profile_name(profile, TRUNCATED_FUNCTION);
    g_autofree uint32_t *cut_in = has_function(profile, marker) ? find_cuts(profile, marker) : NULL;
    uint64_t too_deep = cut_in ? check_depth(profile, cut_in, total) : 0;
    if (named_here)
        check_stacks(profile, cut_in, too_deep, total);
}
