#include "decoder/push/ingest_text.h"

#include "decoder/base/error.h"
#include "decoder/formats/text/lines.h"
#include "decoder/push/body.h"
#include "decoder/push/sent_profile.h"

enum {
    DEFAULT_PERIOD = 10000000 /* 100 samples a second */
};

typedef struct {
    const char *sent, *event;
    const char *unit; /* NULL if the values count the samples of a clock */
} TextEvent;

static const TextEvent by_suffix[] = {
    {".cpu", "cpu"},
    {".itimer", "cpu"},
    {".wall", "wall"},
    {".alloc_space", "alloc_space", "bytes"},
    {".alloc_objects", "alloc_objects", "count"},
    {".inuse_space", "inuse_space", "bytes"},
    {".inuse_objects", "inuse_objects", "count"},
    {".alloc_in_new_tlab_bytes", "alloc_in_new_tlab_bytes", "bytes"},
    {".alloc_in_new_tlab_objects", "alloc_in_new_tlab_objects", "count"},
    {".alloc_outside_tlab_bytes", "alloc_outside_tlab_bytes", "bytes"},
    {".alloc_outside_tlab_objects", "alloc_outside_tlab_objects", "count"},
    {".goroutines", "goroutine", "count"},
    {".mutex_count", "mutex_contentions", "count"},
    {".mutex_duration", "mutex_delay", "nanoseconds"},
    {".block_count", "block_contentions", "count"},
    {".block_duration", "block_delay", "nanoseconds"},
    {".lock_count", "contentions", "count"},
    {".lock_duration", "delay", "nanoseconds"},
};

/* The second is for aggregationType=average. */
static const TextEvent by_units[][2] = {
    {{"", "cpu"}, {"", "samples", "count"}},
    {{"samples", "cpu"}, {"samples", "samples", "count"}},
    {{"bytes", "alloc_space", "bytes"}, {"bytes", "inuse_space", "bytes"}},
    {{"objects", "alloc_objects", "count"}, {"objects", "inuse_objects", "count"}},
    {{"goroutines", "goroutine", "count"}, {"goroutines", "goroutine", "count"}},
    {{"lock_samples", "contentions", "count"}, {"lock_samples", "contentions", "count"}},
    {{"lock_nanoseconds", "delay", "nanoseconds"}, {"lock_nanoseconds", "delay", "nanoseconds"}},
};

static const TextEvent *take_event(IngestQuery *query, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(by_suffix); i++)
        if (text_drop_suffix(&query->application, by_suffix[i].sent))
            return &by_suffix[i];
    for (size_t i = 0; i < G_N_ELEMENTS(by_units); i++)
        if (g_str_equal(query->units, by_units[i][0].sent))
            return &by_units[i][query->is_average];
    error_set(error, ERROR_BAD_PARAMETER,
              "units: \"%s\" is not one of samples, bytes, objects, goroutines, lock_samples and "
              "lock_nanoseconds",
              query->units);
    return NULL;
}

/* The result ends in a newline: the body is known to be whole, and may be empty. */
static GString *as_folded(Cursor body, bool has_counts) {
    Text rest = {(const char *)body.at, (const char *)body.end};
    GString *folded = g_string_new_len(rest.at, has_counts ? (gssize)text_size(rest) : 0);
    for (Text line; !has_counts && text_take_line(&rest, &line);)
        if (text_size(text_trim(line)))
            g_string_append(g_string_append_len(folded, line.at, (gssize)text_size(line)), " 1\n");
    if (!folded->len || folded->str[folded->len - 1] != '\n')
        g_string_append_c(folded, '\n');
    return folded;
}

Profile *ingest_text_decode(Cursor text, IngestQuery *query, DecodeOptions options,
                            SliceEventHints *hints, GError **error) {
    const TextEvent *event = take_event(query, error);
    if (!event || (event->unit && !given_event_parse(event->event, event->unit, "name", "units",
                                                     &options.event, error)))
        return NULL;
    *hints = (SliceEventHints){.clock = event->unit ? NULL : event->event,
                               .period = query->period ? query->period : DEFAULT_PERIOD,
                               .is_level = query->is_average && event->unit};
    options.format = "folded";
    g_autoptr(GBytes) utf8 = push_text_read(text, error);
    if (!utf8)
        return NULL;
    g_autoptr(GString) folded =
        as_folded(cursor_of_bytes(utf8), g_str_equal(query->format, "folded"));
    g_autoptr(Profile) profile =
        sent_profile_decode_bytes(cursor_over(folded->str, folded->len, false), options, error);
    return profile && sent_profile_refuse_warning(profile, "skipped-lines", error)
               ? g_steal_pointer(&profile)
               : NULL;
}
