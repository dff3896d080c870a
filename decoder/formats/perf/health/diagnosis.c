#include "decoder/formats/perf/health/diagnosis.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/perf/replay/open_waits.h"
#include "decoder/formats/perf/replay/recording.h"
#include "decoder/model/health/cut_advice.h"
#include "decoder/model/health/health.h"

#define TRACE_FIX                                                                                  \
    "turn the trace into samples with `perf inject --itrace=i100usg --strip -i perf.data -o "      \
    "samples.data`, and upload that"

static bool has_feature(const Recording *recording, Feature feature) {
    return recording->features.bodies[feature] || header_has_feature(&recording->header, feature);
}

static bool asks_for_samples(const Attrs *attrs) {
    for (uint32_t i = 0; i < attrs->list.count; i++)
        if (!attrs->list.at[i].only_counts && !attr_is_software(&attrs->list.at[i], SOFTWARE_DUMMY))
            return true;
    return false;
}

/* Fails with the reason why the recording has no samples, unless it is an idle process's slice. */
static bool explain_no_samples(const Recording *recording, GError **error) {
    if (recording->has_counts || has_feature(recording, FEATURE_STAT))
        return fail(
            error, ERROR_NO_SAMPLES,
            "this file is from `perf stat record`: it holds counts, not samples. Read it with "
            "`perf stat report`, and make a profile with `perf record -g`");
    if (recording->ending == STREAM_CONTINUED)
        return fail(error, ERROR_MALFORMED,
                    "this is a later piece of a `perf record -z --switch-output` recording: its "
                    "compressed data carries on from the piece before, so it cannot be read alone. "
                    "Upload the first piece, or record without -z");
    if (recording->ending == STREAM_RESTARTED)
        return fail(error, ERROR_MALFORMED,
                    "the input holds several recordings in a row, and the first has no samples; "
                    "upload each by itself");
    if (recording->ending == STREAM_DAMAGED)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data is damaged at byte %" PRIu64 ", before its first sample",
                    recording->ended_at);
    if (has_feature(recording, FEATURE_DIR_FORMAT) && !recording->options->ring_count)
        return fail(
            error, ERROR_NO_SAMPLES,
            "this is the `data` file of a `perf record --threads` folder; the samples are in "
            "data.0, data.1 and so on beside it. Send the whole folder: `tar c perf.data | curl -T "
            "- URL`");
    if (recording->attrs_came_last && !recording->attrs.list.count)
        return fail(error, ERROR_MALFORMED,
                    "the pipe ends before it describes its events, which with --overwrite or "
                    "--tail-synthesize perf does last; keep the pipe open until perf has ended");
    if (recording_was_killed(recording))
        return fail(error, ERROR_NO_SAMPLES,
                    "perf was killed, or is still running, and has written no sample to this file; "
                    "end it with Ctrl-C and wait for it");
    if (recording->ending == STREAM_CUT)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data ends at byte %" PRIu64
                    ", before its first sample; copy it again",
                    recording->ended_at);
    if (recording->has_trace)
        return fail(error, ERROR_NO_SAMPLES,
                    "the recording holds only a hardware trace, which stackyard does not "
                    "decode; " TRACE_FIX);
    if (recording->replay.losses.unreadable)
        return fail(
            error, ERROR_MALFORMED,
            "none of the recording's samples fits the events that it describes; it is damaged");
    const Scope *scope = &recording->replay.scope;
    if (scope->tracks_switches && scope->attached.count && !recording->images.start_time)
        return fail(error, ERROR_NO_SAMPLES,
                    "the recording holds no samples and no context switches: as in a deadlock, its "
                    "threads never ran. For their waits, use `stackyard record --off-cpu`; "
                    "for their stacks, " BLOCKED_BEFORE_FIX);
    if (recording->attrs.list.count && !asks_for_samples(&recording->attrs))
        return fail(error, ERROR_NO_SAMPLES,
                    "the recording holds no samples, because perf was asked for none. Record "
                    "without -n (--no-samples), and with an event other than dummy");
    if (recording->options->is_slice && recording->ending == STREAM_WHOLE &&
        recording->profile->events.count)
        return true;
    return fail(error, ERROR_NO_SAMPLES,
                "the recording holds no samples: its events never fired. Record for longer, raise "
                "the rate with -F, or try `-e cpu-clock`");
}

/* The unread share, as in "54% of its data". Empty if the total size is unknown. */
static char *describe_unread_share(const Recording *recording) {
    uint64_t end = recording->header.data_end;
    if (end == UINT64_MAX || recording->options->ring_count || recording->ended_at >= end)
        return g_strdup("");
    return g_strdup_printf(", with %s of its data still to come",
                           percent_of(end - recording->ended_at, end).text);
}

static void warn_of_early_end(const Recording *recording, uint64_t samples) {
    Profile *profile = recording->profile;
    g_autofree char *share = describe_unread_share(recording);
    if (recording_was_killed(recording))
        profile_warn(
            profile, "truncated", "end perf with Ctrl-C or SIGTERM, not SIGKILL, and wait for it",
            "perf never finished this file: its %" PRIu64 " samples are kept, but those still "
            "in perf's buffers, the build-ids and the machine's description are missing",
            samples);
    else if (recording->ending == STREAM_CUT)
        profile_warn(
            profile, "truncated",
            recording->header.is_pipe
                ? "let perf end by itself or with Ctrl-C, and keep the pipe open until it has"
                : "copy the file again, and check that the disk was not full",
            "the recording is cut short at byte %" PRIu64 "%s; the %" PRIu64
            " samples before that are kept",
            recording->ended_at, share, samples);
    else if (recording->ending == STREAM_LOST_TAIL) /* the file is whole, so a series takes it */
        profile_warn(profile, recording->options->is_slice ? "lost-samples" : "truncated",
                     "record without -z if the very end matters",
                     "perf never wrote its last compressed block, so up to 128 KiB of records are "
                     "missing after these %" PRIu64 " samples",
                     samples);
    else if (recording->ending == STREAM_RESTARTED)
        profile_warn(profile, "truncated", "upload each recording by itself",
                     "a second recording starts at byte %" PRIu64 " and is left out; the %" PRIu64
                     " samples of the first are kept",
                     recording->ended_at, samples);
    else if (recording->ending != STREAM_WHOLE)
        profile_warn(profile, "truncated",
                     "copy the file again; keep other output out of a `perf record -o -` pipe",
                     "the recording is damaged at byte %" PRIu64 "%s; the %" PRIu64
                     " samples before that are kept",
                     recording->ended_at, share, samples);
    else if (recording->header.trailer_cut)
        profile_warn(
            profile, "truncated", "copy the file again, and check that the disk was not full",
            "the file ends after its samples: all %" PRIu64 " are there, but build-ids, event "
            "names or the machine's description may be missing",
            samples);
}

static void warn_of_losses(const Recording *recording, uint64_t samples) {
    const Losses *losses = &recording->replay.losses;
    Profile *profile = recording->profile;
    uint64_t dropped = losses_dropped(losses), lost = dropped + losses->unreadable;
    Percent share = percent_of(lost, samples + lost);
    if (losses->unreadable > dropped)
        profile_warn(profile, "lost-samples", "copy the file again, or record it again",
                     "%" PRIu64
                     " records (%s) are damaged or belong to no recorded event, and are left out",
                     lost, share.text);
    else if (lost && 2 * losses->by_hardware > lost)
        profile_warn(profile, "lost-samples", "sample less often, with a larger -c or a smaller -F",
                     "the processor dropped %" PRIu64 " samples (%s)", lost, share.text);
    else if (lost)
        profile_warn(profile, "lost-samples",
                     "give perf larger buffers with `-m 16M`, or sample less often with -F",
                     "%" PRIu64 " records (%s) were lost because perf could not keep up", lost,
                     share.text);

    if (losses->throttles)
        profile_warn(profile, "throttled",
                     "sample less often with -F or -c, or raise the sysctl "
                     "kernel.perf_event_max_sample_rate",
                     "the kernel paused sampling %" PRIu64
                     " time%s, for %.1f ms summed over CPUs and "
                     "events, in a recording of %.1f ms; what ran meanwhile is not counted",
                     losses->throttles, losses->throttles == 1 ? "" : "s",
                     (double)losses->throttled_time / 1e6,
                     (double)(profile->last_time - profile->first_time) / 1e6);
    json_object_set_new(profile->details, "losses",
                        json_pack("{so so so so so}", "dropped", count_to_json(dropped),
                                  "unreadable", count_to_json(losses->unreadable), "late",
                                  count_to_json(recording->order.late), "throttles",
                                  count_to_json(losses->throttles), "throttled_time",
                                  count_to_json(losses->throttled_time)));
}

typedef struct {
    const char *cause, *fix;
} FlatStackAdvice;

/* Never suggests an option that the recording already used. `in_jit` means that most samples
 * without callers are in JIT code. */
static FlatStackAdvice explain_flat_stacks(const Recording *recording, uint32_t event,
                                           bool in_jit) {
    const Attr *attr = NULL;
    for (uint32_t i = 0; i < recording->attrs.list.count; i++)
        if (recording->attrs.list.at[i].event == event)
            attr = &recording->attrs.list.at[i];
    bool in_java = in_jit && profile_has_jvm(recording->profile);
    if (!attr || !(attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)))
        return (FlatStackAdvice){
            "were recorded without a call stack",
            in_java
                ? JVM_FRAMES_FIX
                : "record with `--call-graph dwarf`, or with -g if the program has frame pointers"};
    if (attr->branch_sample_type & BRANCH_CALL_STACK)
        return (FlatStackAdvice){"have an empty LBR call stack",
                                 "record with `--call-graph dwarf`"};
    if (attr->sample_type & SAMPLE_STACK_USER)
        return (FlatStackAdvice){"have a stack dump without any caller",
                                 in_java ? JVM_FRAMES_FIX
                                         : "build with -fasynchronous-unwind-tables, or with "
                                           "-fno-omit-frame-pointer and record with -g"};
    if (attr->no_user_chain)
        return (FlatStackAdvice){
            "were recorded without their user frames",
            "record without --kernel-callchains, or with `--call-graph dwarf`"};
    if (features_arch(&recording->features) == &arch_s390x) /* frame pointers form no chain there */
        return (FlatStackAdvice){"have a call chain without any caller",
                                 "record with `--call-graph dwarf`"};
    if (attr->chain_limit == 1)
        return (FlatStackAdvice){"were recorded with a limit of one frame",
                                 "record without max-stack"};
    return (FlatStackAdvice){
        "have a call chain without any caller",
        in_java  ? "start java with -XX:+PreserveFramePointer"
        : in_jit ? "have the runtime keep frame pointers in the code that it compiles"
                 : "record with `--call-graph dwarf`, or build with -fno-omit-frame-pointer"};
}

static void warn_of_flat_stacks(const Recording *recording) {
    Profile *profile = recording->profile;
    if (profile_has_warning(profile, "no-call-stacks"))
        return;
    const Event *event = &profile->events.at[profile->default_event];
    uint64_t flat = 0, deeper = 0, in_jit = 0;
    for (uint32_t i = 0; i < profile->tallies.count && deeper <= event->samples / 10; i++) {
        const Tally *tally = &profile->tallies.at[i];
        if (tally->event != profile->default_event)
            continue;
        if (profile->stacks.at[tally->stack].caller != EMPTY_STACK) {
            deeper += tally->samples;
            continue;
        }
        const Location *leaf = profile_leaf(profile, tally->stack);
        flat += tally->samples;
        if (leaf && profile->modules.at[leaf->module].kind == MODULE_JIT)
            in_jit += tally->samples;
    }
    if (flat < event->samples - event->samples / 10)
        return;
    FlatStackAdvice why = explain_flat_stacks(recording, profile->default_event, in_jit > flat / 2);
    profile_warn(profile, "no-call-stacks", why.fix, "%s of the samples of %s %s",
                 percent_of(flat, event->samples).text, profile_text(profile, event->name),
                 why.cause);
}

static char *longer_chains_fix(const Attrs *attrs) {
    const unsigned usual_limit = 127, generous_limit = 1024;
    unsigned limit = UINT16_MAX;
    bool has_dumps = false;
    for (const Attr *attr = attrs->list.at; attr < attrs->list.at + attrs->list.count; attr++) {
        if (attr->sample_type & SAMPLE_CALLCHAIN && attr->event != NO_INDEX)
            limit = MIN(limit, attr->chain_limit);
        has_dumps |= (attr->sample_type & SAMPLE_STACK_USER) != 0;
    }
    if (limit < usual_limit)
        return g_strdup_printf("record without max-stack=%u", limit);
    if (limit >= MAX_STACK_DEPTH)
        return g_strdup("fold the recursion to see what the kept frames hold");
    unsigned wanted = CLAMP(2 * limit, generous_limit, MAX_STACK_DEPTH);
    return g_strdup_printf("allow longer chains with `sysctl kernel.perf_event_max_stack=%u`%s%s",
                           wanted, limit == usual_limit ? "" : " and as high a max-stack",
                           has_dumps ? "" : ", or record with `--call-graph dwarf,65528`");
}

static void warn_of_full_chains(const Recording *recording, uint64_t samples) {
    uint64_t full = recording->replay.full_chains;
    if (!is_worth_a_warning(full, samples))
        return;
    g_autofree char *fix = longer_chains_fix(&recording->attrs);
    profile_warn(recording->profile, "cut-stacks", fix,
                 "%s of samples have a call chain that ends at the kernel's limit, so their "
                 "outermost callers are missing",
                 percent_of(full, samples).text);
}

bool diagnose(const Recording *recording, GError **error) {
    Profile *profile = recording->profile;
    if (!profile_sample_count(profile))
        return explain_no_samples(recording, error);
    uint64_t samples = recording->replay.samples;
    warn_of_early_end(recording, samples);
    if (recording->repaired_records)
        profile_warn(profile, "repaired",
                     "nothing is needed here. For perf's own tools, record without --aio and a "
                     "large -m, or with perf 7.3",
                     "perf wrote wrong sizes into %" PRIu64 " of %" PRIu64
                     " compressed records and cannot "
                     "read this file itself; their samples were all recovered",
                     recording->repaired_records, recording->compressed_records);
    else if (recording->header.repaired)
        profile_warn(profile, "repaired",
                     "nothing is needed here. For perf's own tools, pipe the recording into `perf "
                     "inject` instead of naming it with -i",
                     "`perf inject` %s, so perf cannot read this file itself; its %" PRIu64
                     " samples were recovered",
                     recording->header.is_pipe ? "left out the header"
                                               : "wrote the header over the first few records",
                     samples);
    else if (recording->attrs_came_last)
        profile_warn(profile, "repaired",
                     "with --overwrite or --tail-synthesize, record to a file: of a pipe only the "
                     "first 64 MiB can be recovered",
                     "perf described its events after their records, and cannot read this pipe "
                     "itself; %" PRIu64 " samples were recovered",
                     samples);
    warn_of_losses(recording, samples);
    warn_of_flat_stacks(recording);
    warn_of_full_chains(recording, samples);
    if (recording->has_trace) {
        g_autofree char *size = g_format_size(recording->trace_bytes);
        profile_warn(profile, "undecoded-trace", TRACE_FIX,
                     "a hardware trace of %s is skipped; only the %" PRIu64
                     " ordinary samples are shown",
                     size, samples);
    }
    return true;
}
