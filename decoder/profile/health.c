#include "decoder/profile/health.h"

#include "decoder/profile/events.h"
#include "decoder/profile/stack_health.h"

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

uint64_t recorded_samples(const Profile *profile, const Tally *tally) {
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

void blame_module(Profile *profile, const Module *module) {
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
    profile_check_stacks(profile, total, named_here);
    check_names(profile);
}
