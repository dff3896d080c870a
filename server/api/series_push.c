/* A push of one file to a series. */
#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/body_parameters.h"
#include "server/api/common/push_body.h"
#include "server/base/units.h"

#define OPTIONS "_time, _duration, _format, _event and _unit"

static bool read_times(Request *request, SeriesPushOptions *options, GError **error) {
    const char *duration = NULL;
    int64_t time = 0;
    uint64_t seconds = 0;
    if (!request_time(request, "_time", &time, error) ||
        !request_text(request, "_duration", &duration, error))
        return false;
    if (duration && (!parse_age(duration, &seconds) || seconds > MAX_SLICE_LENGTH / SECOND_MS))
        return fail(error, ERROR_BAD_PARAMETER,
                    "_duration: \"%s\" is not a length of up to a day, such as 10s", duration);
    options->start = time * SECOND_MS;
    options->length = (int64_t)seconds * SECOND_MS;
    return true;
}

static bool reply_stored(Request *request, const PushOutcome *outcome) {
    return reply_json(request, MHD_HTTP_CREATED,
                      json_pack("{sb sb}", "repeated", outcome->outcomes.of[SLICE_REPEATED] != 0,
                                "expired", outcome->outcomes.of[SLICE_EXPIRED] != 0));
}

bool api_push_file(Request *request, GError **error) {
    g_autoptr(json_t) protocol = json_pack("{ss}", "protocol", "file");
    SeriesPushOptions options = {.request = protocol};
    if (!read_times(request, &options, error) ||
        !read_format_options(request, &options.format, &options.event, error))
        return false;
    g_autoptr(GHashTable) labels = options.labels = read_labels(request, OPTIONS, error);
    return labels && receive_push(request, options, reply_stored, error);
}
