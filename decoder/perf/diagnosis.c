#include "decoder/perf/diagnosis.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/profile/health.h"

static bool explain_no_samples(const Recording *recording, GError **error) {
    const RecordStream *stream = &recording->stream;
    if (stream->state == STREAM_DAMAGED || stream->state == STREAM_CONTINUED)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data is damaged at byte %" PRIu64 ", before its first sample",
                    stream->offset);
    if (stream->state == STREAM_CUT)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data ends at byte %" PRIu64
                    ", before its first sample; copy it again",
                    stream->input->end_offset);
    return fail(error, ERROR_NO_SAMPLES,
                "the recording holds no samples: its events never fired. Record for longer, raise "
                "the rate with -F, or try `-e cpu-clock`");
}

bool diagnose(const Recording *recording, GError **error) {
    if (!profile_sample_count(recording->profile))
        return explain_no_samples(recording, error);
    if (recording->stream.state != STREAM_WHOLE)
        profile_warn(recording->profile, "truncated", "copy or record it again",
                     "the recording cannot be read past byte %" PRIu64, recording->stream.offset);
    return true;
}
