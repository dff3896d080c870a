#include "decoder/formats/json/outcome.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/model/events.h"

#define CUT_FIX "copy the file again, and check that the profiler had finished writing it"

bool json_fail_without(const char *what, const char *part, bool is_cut, GError **error) {
    return is_cut ? fail(error, ERROR_MALFORMED,
                         "the %s is cut short before the end of its %s; " CUT_FIX, what, part)
                  : fail(error, ERROR_MALFORMED, "the input is no %s: it has no %s", what, part);
}

bool json_finish(Profile *profile, const char *what, bool is_cut, const char *advice,
                 GError **error) {
    uint64_t samples = profile_sample_count(profile);
    if (!samples && !profile->overflowed)
        return is_cut ? json_fail_without(what, "samples", true, error)
                      : fail(error, ERROR_NO_SAMPLES, "the %s holds no samples; %s", what, advice);
    events_finish(profile);
    if (is_cut)
        profile_warn(profile, "truncated", CUT_FIX,
                     "the %s is cut short; %" PRIu64 " samples are kept", what, samples);
    return true;
}
