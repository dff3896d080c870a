#include "decoder/formats/json/refusals.h"

#include "decoder/base/error.h"
#include "decoder/formats/json/stream.h"

enum {
    TOP = JSON_FILE + 1,
    EVENT_LIST,
    EVENT,
    SNAPSHOT,
    META,
    CHROME_TRACE,
    HEAP_SNAPSHOT,
    FIREFOX_PROFILE,
    DHAT,
};

static const JsonRule object_rules[] = {
    {JSON_FILE, NULL, TOP, FIELD_OBJECT},
    {TOP, "traceEvents", CHROME_TRACE, FIELD_ARRAY, STRONG_EVIDENCE},
    {TOP, "snapshot", SNAPSHOT, FIELD_OBJECT},
    {SNAPSHOT, "meta", HEAP_SNAPSHOT, FIELD_OBJECT, STRONG_EVIDENCE},
    {TOP, "meta", META, FIELD_OBJECT},
    {META, "preprocessedProfileVersion", FIREFOX_PROFILE, FIELD_NUMBER, STRONG_EVIDENCE},
    {META, "stackwalk", FIREFOX_PROFILE, FIELD_NUMBER, STRONG_EVIDENCE},
    {TOP, "libs", FIREFOX_PROFILE, FIELD_ARRAY, WEAK_EVIDENCE},
    {TOP, "dhatFileVersion", DHAT, FIELD_NUMBER, STRONG_EVIDENCE},
    {0},
};

static const JsonRule array_rules[] = {
    {JSON_FILE, NULL, EVENT_LIST, FIELD_ARRAY},
    {EVENT_LIST, NULL, EVENT, FIELD_OBJECT},
    {EVENT, "ph", CHROME_TRACE, FIELD_STRING, STRONG_EVIDENCE},
    {0},
};

static const char *const reasons[] = {
    [CHROME_TRACE] = "a Chrome trace, which stackyard does not read; record a .cpuprofile, as with "
                     "`node --cpu-prof`, or open the trace in speedscope and upload its export",
    [HEAP_SNAPSHOT] = "a V8 heap snapshot, which holds objects and not stacks; record a "
                      ".heapprofile, with `node --heap-prof` or DevTools' allocation sampling",
    [FIREFOX_PROFILE] = "a Firefox Profiler file, which stackyard does not read; record with "
                        "`perf record -g`, and upload the perf.data",
    [DHAT] = "the output of Valgrind's DHAT, which stackyard does not read; record with heaptrack",
};

bool json_check_refusals(Cursor head, GError **error) {
    int format = json_identify(head, object_rules);
    if (!format)
        format = json_identify(head, array_rules);
    return !format || fail(error, ERROR_UNKNOWN_FORMAT, "the input is %s", reasons[format]);
}
