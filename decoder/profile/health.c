#include "decoder/profile/health.h"

#include "decoder/profile/events.h"

enum {
    DEEPEST_WHOLE = MAX_STACK_DEPTH - 2 /* that no reader cuts */
};

Percent percent_of(uint64_t part, uint64_t whole) {
    double share = whole ? 100.0 * (double)part / (double)whole : 0;
    Percent percent;
    if (part && share < 0.1)
        g_strlcpy(percent.text, "under 0.1%", sizeof percent.text);
    else if (part < whole && share > 99)
        g_strlcpy(percent.text, "over 99%", sizeof percent.text);
    else
        g_snprintf(percent.text, sizeof percent.text, share < 1 ? "%.1f%%" : "%.0f%%", share);
    return percent;
}

static const Function *real_function(const Profile *profile, const Location *location) {
    return &profile->functions.at[profile->frames.at[location->first_frame].function];
}

/* Waits that we derived repeat the stacks of the switch samples, which are counted already. */
static uint64_t recorded_samples(const Profile *profile, const Tally *tally) {
    const char *event = profile_text(profile, profile->events.at[tally->event].recorded_name);
    return g_str_equal(event, OFF_CPU_EVENT) ? 0 : tally->samples;
}

static const char *symbols_fix(const Module *module) {
    if (module->kind == MODULE_KERNEL)
        return "decode it on the recording machine as a user who can read /proc/kallsyms, or put "
               "the kernel's vmlinux in a --symbol-path folder";
    if (module->kind == MODULE_JIT)
        return "have the runtime write a perf map, for example with `node --perf-basic-prof`, "
               "and put that file in one tar with the recording";
    return "install its debug package, or put the very file that ran in a --symbol-path folder";
}

/* Links the latest warning to the module whose file would cure it. */
static void blame_module(Profile *profile, const Module *module) {
    profile->warnings.at[profile->warnings.count - 1].module =
        (uint32_t)(module - profile->modules.at);
}

static void warn_of_missing_symbols(Profile *profile, uint64_t unnamed, uint64_t total) {
    const Module *worst = &profile->modules.at[NO_MODULE];
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.at[i].unnamed_samples >= worst->unnamed_samples)
            worst = &profile->modules.at[i];
    Percent share = percent_of(worst->unnamed_samples, total);
    if (!worst->path) {
        profile_warn(profile, "missing-symbols",
                     "to see the kernel and other users' programs, record as root; to miss no "
                     "mapping, use `-m 16M`, and -p or -a with --overwrite or --switch-output",
                     "%s of samples are at addresses outside every recorded mapping", share.text);
        return;
    }
    const char *build_id = profile_text(profile, worst->build_id);
    g_autofree char *rest =
        g_str_equal(percent_of(unnamed, total).text, share.text)
            ? g_strdup("")
            : g_strdup_printf("; in all, %s have no name", percent_of(unnamed, total).text);
    profile_warn(profile, "missing-symbols", symbols_fix(worst),
                 "%s of samples are in %s (%.*s), which has no symbols%s%s", share.text,
                 path_base_name(profile_text(profile, worst->path)), *build_id ? 8 : INT_MAX,
                 *build_id ? build_id : "no build-id", worst->symbols ? " for them" : "", rest);
    blame_module(profile, worst);
}

static void check_symbols(Profile *profile, uint64_t total, bool named_here) {
    uint64_t unnamed = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        const Location *leaf = profile_leaf(profile, tally->stack);
        if (!leaf)
            continue;
        Module *module = &profile->modules.at[leaf->module];
        uint64_t samples = recorded_samples(profile, tally);
        module->samples += samples;
        if (real_function(profile, leaf)->unnamed) {
            module->unnamed_samples += samples;
            unnamed += samples;
        }
    }
    if (!is_worth_a_warning(unnamed, total))
        return;
    if (named_here)
        warn_of_missing_symbols(profile, unnamed, total);
    else
        profile_warn(profile, "missing-symbols",
                     "install debug symbols where the profiler runs, and profile again",
                     "%s of samples end in a frame that the profiler could not name",
                     percent_of(unnamed, total).text);
}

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

static void check_names(Profile *profile) {
    const size_t longest_character = 4;
    uint32_t cut = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        cut += names_size(&profile->names, profile->functions.at[i].name) >
               TEXT_MAX_SIZE - longest_character;
    if (cut)
        profile_warn(profile, "long-names",
                     "shorten them, if functions that differ only further on must be told apart",
                     "%u function name%s the limit of %d bytes, and what followed is dropped", cut,
                     cut == 1 ? " reaches" : "s reach", TEXT_MAX_SIZE);
}

void profile_check_health(Profile *profile, bool named_here) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        total += recorded_samples(profile, &profile->tallies.at[i]);
    check_symbols(profile, total, named_here);
    Name marker = profile_name(profile, TRUNCATED_FUNCTION);
    g_autofree uint32_t *cut_in = has_function(profile, marker) ? find_cuts(profile, marker) : NULL;
    uint64_t too_deep = cut_in ? check_depth(profile, cut_in, total) : 0;
    if (named_here)
        check_stacks(profile, cut_in, too_deep, total);
    check_names(profile);
}
