#include "decoder/model/health/stack_health.h"

#include "decoder/model/health/warnings.h"
#include "decoder/model/waits.h"

enum {
    DEEPEST_WHOLE = MAX_STACK_DEPTH - 2, /* that no reader cuts */
    CAUSE_BITS = 8,
};

/* Each cause has a root of its own, whose address holds it. They share their one frame. */
uint32_t profile_cut_location(Profile *profile, Cut cut) {
    uint32_t index =
        profile_location(profile, NO_MODULE, (uint64_t)cut.dump_size << CAUSE_BITS | cut.cause);
    if (!profile->locations.at[index].frame_count) {
        uint32_t plain = profile_truncated_location(profile);
        profile->locations.at[index].first_frame = profile->locations.at[plain].first_frame;
        profile->locations.at[index].frame_count = 1;
    }
    return index;
}

static Cut cut_of_root(const Location *root) {
    uint64_t cause = root->address % (1 << CAUSE_BITS);
    return cause && cause < CUT_CAUSE_COUNT ? (Cut){cause, (uint32_t)(root->address >> CAUSE_BITS)}
                                            : (Cut){CUT_WITHOUT_RULE};
}

bool is_truncated_location(const Profile *profile, const Location *location) {
    return location->module == NO_MODULE &&
           g_str_equal(profile_text(profile, real_function(profile, location)->name),
                       TRUNCATED_FUNCTION);
}

static bool has_function(const Profile *profile, Name name) {
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (profile->functions.at[i].name == name)
            return true;
    return false;
}

/* For each stack under [truncated], the row of its rootmost real frame, or else of the marker. */
static uint32_t *find_cuts(const Profile *profile, Name marker) {
    uint32_t *cut_in = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint32_t caller = profile->stacks.at[i].caller;
        if (caller == EMPTY_STACK)
            cut_in[i] = real_function(profile, profile_leaf(profile, i))->name == marker ? i : 0;
        else
            cut_in[i] =
                cut_in[caller] == caller && !profile->stacks.at[caller].caller ? i : cut_in[caller];
    }
    return cut_in;
}

/* The samples whose stacks stop for one reason. */
typedef struct {
    uint64_t samples;
    CutReason reason;
} CutCount;

static CutReason reason_for(const Profile *profile, uint32_t row) {
    uint32_t root = profile->stacks.at[row].caller;
    Cut cut = cut_of_root(profile_leaf(profile, root ? root : row));
    bool is_about_code = cut.cause == CUT_WITHOUT_RULE || cut.cause == CUT_BY_RULE;
    const Module *module =
        &profile->modules.at[is_about_code ? profile_leaf(profile, row)->module : NO_MODULE];
    return (CutReason){cut, module->path ? module : NULL};
}

/* `cut_in` is NULL if no stack is cut. */
static void check_stacks(Profile *profile, const uint32_t *cut_in, uint64_t too_deep,
                         uint64_t total) {
    uint64_t cut = 0, by_perf = 0;
    uint32_t modules = profile->modules.count;
    g_autofree CutCount *counts = g_new0(CutCount, (size_t)CUT_CAUSE_COUNT * modules);
    const CutCount *commonest = counts;
    for (uint32_t i = 0; cut_in && i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        if (!cut_in[tally->stack])
            continue;
        uint64_t samples = recorded_samples(profile, tally);
        if (event_time_mark(profile, tally->event) == MARKS_WAIT_END) {
            by_perf += samples; /* at its own limit, of which perf/off_cpu.c warns */
            continue;
        }
        CutReason reason = reason_for(profile, cut_in[tally->stack]);
        size_t module = reason.module ? (size_t)(reason.module - profile->modules.at) : NO_MODULE;
        CutCount *count = &counts[module * CUT_CAUSE_COUNT + reason.cut.cause];
        *count = (CutCount){count->samples + samples, reason};
        commonest = count->samples > commonest->samples ? count : commonest;
        cut += samples;
        if (cut_lacks_a_file(&reason))
            profile->modules.at[module].cut_samples += samples;
    }
    json_object_set_new(profile->details, "cut_stacks", count_to_json(cut + by_perf + too_deep));
    if (!is_worth_a_warning(cut, total))
        return;
    g_auto(CutAdvice) advice = cut_advice(profile, &commonest->reason);
    g_autofree char *share =
        commonest->samples == cut
            ? g_strdup("")
            : g_strconcat(" ", percent_of(commonest->samples, total).text, NULL);
    profile_warn(profile, "cut-stacks", advice.fix,
                 "%s of samples have a stack that stops short of its root,%s because %s; they hang "
                 "under [truncated]",
                 percent_of(cut, total).text, share, advice.cause);
    if (cut_lacks_a_file(&commonest->reason))
        blame_module(profile, commonest->reason.module);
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

void profile_check_stacks(Profile *profile, uint64_t total, bool is_perf_data) {
    Name marker = profile_name(profile, TRUNCATED_FUNCTION);
    g_autofree uint32_t *cut_in = has_function(profile, marker) ? find_cuts(profile, marker) : NULL;
    uint64_t too_deep = cut_in ? check_depth(profile, cut_in, total) : 0;
    if (is_perf_data)
        check_stacks(profile, cut_in, too_deep, total);
    for (uint32_t i = 1; cut_in && i < profile->stacks.count; i++) {
        Location *root = &profile->locations.at[profile->stacks.at[i].location];
        if (profile->stacks.at[i].caller == EMPTY_STACK && is_truncated_location(profile, root))
            root->address = 0;
    }
}
