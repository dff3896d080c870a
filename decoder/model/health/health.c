#include "decoder/model/health/health.h"

#include "decoder/model/health/stack_health.h"
#include "decoder/model/module_facts.h"

/* For `convert` and for a profile without its original. A server gives a command instead. */
static char *symbols_fix(const Profile *profile, const Module *module) {
    const json_t *facts = module_facts(profile, module);
    const char *path = profile_text(profile, module->path);
    const char *build_id = profile_text(profile, module->build_id);
    if (module_fact(facts, FACT_HIDDEN))
        return g_strdup("the kernel hid its addresses from perf: set kernel.kptr_restrict=0 and "
                        "kernel.perf_event_paranoid=1, and record again");
    if (module->kind == MODULE_KERNEL)
        return g_strdup("decode it on the recording machine as a user who can read /proc/kallsyms, "
                        "or put the kernel's vmlinux in a --symbol-path folder");
    if (module->kind == MODULE_JIT)
        return g_strconcat(perf_map_advice(facts),
                           "; on another machine, put the map in one tar with the recording", NULL);
    if (module_fact(facts, FACT_LISTED_ID) && !module->has_executable)
        return g_strdup("put the build that ran in one tar with the recording, under its recorded "
                        "name; next time, record with --buildid-mmap");
    if (!*build_id)
        return g_strdup("put the very file that ran, unstripped, in one tar with the recording");
    if (!module->has_executable)
        return g_strdup("put the very file that ran in a --symbol-path folder");
    if (!path_is_packaged(path))
        return g_strdup("put its unstripped build or its debug file in a --symbol-path folder");
    return g_strdup_printf("install its debug package (-dbgsym, -dbg or -debuginfo), or run "
                           "`debuginfod-find debuginfo %s` and add "
                           "`--symbol-path ~/.cache/debuginfod_client`",
                           build_id);
}

static const Module *least_named_module(const Profile *profile) {
    const Module *worst = &profile->modules.at[NO_MODULE];
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.at[i].unnamed_samples >= worst->unnamed_samples)
            worst = &profile->modules.at[i];
    return worst;
}

static void warn_of_missing_symbols(Profile *profile, const Module *worst, uint64_t unnamed,
                                    uint64_t total) {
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
    g_autofree char *fix = symbols_fix(profile, worst);
    profile_warn(profile, "missing-symbols", fix,
                 "%s of samples are in %s (%.*s), which has no symbols%s%s", share.text,
                 path_base_name(profile_text(profile, worst->path)), *build_id ? 8 : INT_MAX,
                 *build_id ? build_id : "no build-id", worst->symbols ? " for them" : "", rest);
    blame_module(profile, worst);
}

static void check_symbols(Profile *profile, uint64_t total, bool is_perf_data) {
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
    const Module *worst = least_named_module(profile);
    if (is_perf_data || worst->mapping_size)
        warn_of_missing_symbols(profile, worst, unnamed, total);
    else
        profile_warn(profile, "missing-symbols",
                     "install debug symbols where the profiler runs, and profile again",
                     "%s of samples end in a frame that the profiler could not name",
                     percent_of(unnamed, total).text);
}

static void check_replacements(Profile *profile) {
    enum {
        MOST_WARNINGS = 8
    };
    for (uint32_t i = 1, warned = 0; i < profile->modules.count && warned < MOST_WARNINGS; i++) {
        const Module *module = &profile->modules.at[i];
        const json_t *facts = module_facts(profile, module);
        if (!module_fact(facts, FACT_LISTED_ID) || module->has_executable)
            continue;
        g_autofree char *fix = symbols_fix(profile, module);
        profile_warn(profile, "replaced-program", fix,
                     "%s %s, so the build-id that perf read at the end (%.8s) is not used, and "
                     "the file has no names",
                     profile_text(profile, module->path),
                     module_fact(facts, FACT_BY_LAYOUT)
                         ? "was replaced, or ran in a container: its mapped segments are not "
                           "those of the listed build"
                         : "was replaced or written to during the recording",
                     module_fact(facts, FACT_LISTED_ID));
        blame_module(profile, module);
        warned++;
    }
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

void profile_check_health(Profile *profile, bool is_perf_data) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        total += recorded_samples(profile, &profile->tallies.at[i]);
    check_replacements(profile);
    check_symbols(profile, total, is_perf_data);
    profile_check_stacks(profile, total, is_perf_data);
    check_names(profile);
}
