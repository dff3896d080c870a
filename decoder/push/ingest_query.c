#include "decoder/push/ingest_query.h"

#include "decoder/base/error.h"
#include "decoder/push/body.h"
#include "decoder/push/sent_labels.h"

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

static bool refuse_name(const char *cause, GError **error) {
    return fail(error, ERROR_BAD_PARAMETER, "name: %s; write it as app or app{key=value,key=value}",
                cause);
}

static bool read_labels(Text list, json_t *labels, GError **error) {
    while (text_size(list)) {
        const char *comma = text_find(list, ",");
        Text pair = text_trim((Text){list.at, comma ? comma : list.end});
        list.at = comma ? comma + 1 : list.end;
        const char *equals = text_find(pair, "=");
        if (equals)
            sent_labels_add(labels, text_trim((Text){pair.at, equals}),
                            text_trim((Text){equals + 1, pair.end}));
        else if (text_size(pair))
            return refuse_name("a label has no '='", error);
    }
    return true;
}

static bool read_name(const char *text, IngestQuery *query, GError **error) {
    Text name = text_trim(text_of(text));
    if (!text_size(name))
        return refuse_name("it is required", error);
    const char *brace = text_find(name, "{");
    query->application = text_trim((Text){name.at, brace ? brace : name.end});
    if (brace && !text_drop_suffix(&name, "}"))
        return refuse_name("the labels do not end with '}'", error);
    return !brace || read_labels((Text){brace + 1, name.end}, query->labels, error);
}

/* The unit follows from the size: today has 10, 13, 16 or 19 digits. */
static bool read_time(const Envelope *envelope, const char *key, int64_t *milliseconds,
                      GError **error) {
    const uint64_t most_seconds = UINT64_C(100000000000), step = 1000;
    const char *text = push_parameter(envelope, key);
    uint64_t number = 0;
    if (*text && !g_str_equal(text, "now") && !text_to_number(text_of(text), 10, &number))
        return fail(error, ERROR_BAD_PARAMETER,
                    "%s: \"%s\" is not a Unix time in seconds, milliseconds, microseconds or "
                    "nanoseconds",
                    key, text);
    if (number < most_seconds)
        number *= step;
    while (number >= most_seconds * step)
        number /= step;
    *milliseconds = (int64_t)number;
    return true;
}

static bool read_rate(const char *text, uint64_t *period, GError **error) {
    uint64_t rate = 0;
    if (*text && (!text_to_number(text_of(text), 10, &rate) || rate > NANOSECONDS_PER_SECOND))
        return fail(error, ERROR_BAD_PARAMETER,
                    "sampleRate: \"%s\" is not a whole number of samples a second", text);
    *period = rate ? (NANOSECONDS_PER_SECOND + rate / 2) / rate : 0;
    return true;
}

static bool read_format(const Envelope *envelope, const char **format, GError **error) {
    static const char *const folded[] = {"folded", "collapsed", "groups", NULL};
    static const char *const others[] = {"pprof", "jfr", "speedscope", "lines", NULL};
    const char *name = push_parameter(envelope, "format");
    const char *type = push_parameter(envelope, "content_type");
    if (!*name && g_str_has_prefix(type, "binary/octet-stream+"))
        name = strchr(type, '+') + 1;
    if (g_str_equal(name, "trie") || g_str_equal(name, "tree"))
        return fail(error, ERROR_BAD_PARAMETER,
                    "format: %s is an obsolete format of Pyroscope's, and is not read; upgrade the "
                    "SDK, or send pprof",
                    name);
    if (g_strv_contains(folded, name))
        *format = "folded";
    else if (g_strv_contains(others, name))
        *format = name;
    return *format || !*name ||
           fail(error, ERROR_BAD_PARAMETER,
                "format: \"%s\" is not one of pprof, jfr, folded, lines and speedscope", name);
}

bool ingest_query_read(const Envelope *envelope, IngestQuery *query, GError **error) {
    *query = (IngestQuery){.labels = json_object(),
                           .units = push_parameter(envelope, "units"),
                           .is_average =
                               g_str_equal(push_parameter(envelope, "aggregationType"), "average")};
    return read_name(push_parameter(envelope, "name"), query, error) &&
           read_time(envelope, "from", &query->from, error) &&
           read_time(envelope, "until", &query->until, error) &&
           read_rate(push_parameter(envelope, "sampleRate"), &query->period, error) &&
           read_format(envelope, &query->format, error);
}

void ingest_query_clear(IngestQuery *query) {
    json_decref(query->labels);
}
