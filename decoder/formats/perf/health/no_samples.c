#include "decoder/formats/perf/health/no_samples.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/perf/replay/open_waits.h"

static bool has_feature(const Recording *recording, Feature feature) {
    return recording->features.bodies[feature] || header_has_feature(&recording->header, feature);
}

static bool asks_for_samples(const Attrs *attrs) {
    for (uint32_t i = 0; i < attrs->list.count; i++)
        if (!attrs->list.at[i].only_counts && !attr_is_software(&attrs->list.at[i], SOFTWARE_DUMMY))
            return true;
    return false;
}

bool explain_no_samples(const Recording *recording, GError **error) {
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
    return fail(error, ERROR_NO_SAMPLES,
                "the recording holds no samples: its events never fired. Record for longer, raise "
                "the rate with -F, or try `-e cpu-clock`");
}
