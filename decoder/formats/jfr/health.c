#include "decoder/formats/jfr/health.h"

#include <inttypes.h>

#include "decoder/model/health/warnings.h"

static void check_stacks(Profile *profile, const JfrSamples *samples) {
    uint32_t stacks = profile->stacks.count;
    Name marker = profile_name(profile, TRUNCATED_FUNCTION);
    g_autofree bool *is_cut = g_new0(bool, stacks);
    for (uint32_t i = 1; i < stacks; i++) {
        uint32_t caller = profile->stacks.at[i].caller;
        is_cut[i] = caller ? is_cut[caller]
                           : real_function(profile, profile_leaf(profile, i))->name == marker;
    }
    uint64_t cut = 0, total = profile_sample_count(profile);
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        cut += is_cut[profile->tallies.at[i].stack] ? profile->tallies.at[i].samples : 0;
    json_object_set_new(profile->details, "cut_stacks", count_to_json(cut));
    if (is_worth_a_warning(cut, total))
        profile_warn(profile, "cut-stacks",
                     samples->survey.settings.stack_depth
                         ? "raise async-profiler's `jstackdepth`"
                         : "start Java with `-XX:FlightRecorderOptions:stackdepth=1024`",
                     "%s of samples have a stack deeper than the recorder keeps; they hang under "
                     "[truncated]",
                     percent_of(cut, total).text);
    if (is_worth_a_warning(samples->stackless_allocations, samples->allocations))
        profile_warn(profile, "no-call-stacks", "record allocations with `stackTrace=true`",
                     "%s of allocation samples have no stack, and are left out",
                     percent_of(samples->stackless_allocations, samples->allocations).text);
}

static void check_losses(Profile *profile, const JfrSurvey *survey) {
    if (survey->lost_bytes)
        profile_warn(profile, "lost-samples",
                     "record fewer events, or raise `-XX:FlightRecorderOptions:memorysize`",
                     "the JVM dropped %" PRIu64 " bytes of events", survey->lost_bytes);
    else if (survey->lost_samples)
        profile_warn(profile, "lost-samples", "give jdk.CPUTimeSample a longer `throttle` period",
                     "the JVM dropped %" PRIu64 " samples of CPU time", survey->lost_samples);
}

void jfr_check_health(Profile *profile, const JfrSamples *samples) {
    check_stacks(profile, samples);
    check_losses(profile, &samples->survey);
}
