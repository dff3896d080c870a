#include "storage/series/reported.h"

static int by_start(const void *left, const void *right) {
    return ORDER(((const ReportedSpan *)left)->start, ((const ReportedSpan *)right)->start);
}

static bool extend(ReportedSpan *span, ReportedSpan more) {
    if (more.start > span->end || more.end < span->start)
        return false;
    *span = (ReportedSpan){MIN(span->start, more.start), MAX(span->end, more.end)};
    return true;
}

void reported_add(Reported *reported, ReportedSpan span) {
    uint32_t count = reported->spans.count;
    if (count && extend(&reported->spans.at[count - 1], span))
        return;
    if (vec_push(&reported->spans, span) > 2 * reported->joined + 64)
        reported_join(reported);
}

uint64_t reported_join(Reported *reported) {
    vec_sort(&reported->spans, by_start);
    ReportedSpan *spans = reported->spans.at;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < reported->spans.count; i++)
        if (!kept || !extend(&spans[kept - 1], spans[i]))
            spans[kept++] = spans[i];
    reported->joined = reported->spans.count = kept;
    uint64_t seconds = 0;
    for (uint32_t i = 0; i < kept; i++)
        seconds += (uint64_t)(spans[i].end - spans[i].start);
    return seconds;
}
