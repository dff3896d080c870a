#include "decoder/formats/formats.h"

#include "decoder/base/error.h"
#include "decoder/formats/heap/heaptrack.h"
#include "decoder/formats/heap/jemalloc.h"
#include "decoder/formats/jfr/reader.h"
#include "decoder/formats/json/refusals.h"
#include "decoder/formats/perf/reader.h"
#include "decoder/formats/pprof/reader.h"
#include "decoder/formats/speedscope/reader.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/formats/v8/readers.h"

/* Tried in this order, from the most specific signature to the least. */
static const Format formats[] = {
    {"perf", perf_recognise, perf_read, .has_magic = true, .is_perf_data = true},
    {"jfr", jfr_recognise, jfr_read, .has_magic = true},
    {"pprof", pprof_recognise, pprof_read},
    {"cpuprofile", cpuprofile_recognise, cpuprofile_read},
    {"heapprofile", heapprofile_recognise, heapprofile_read},
    {"speedscope", speedscope_recognise, speedscope_read, .takes_event = true},
    {"heaptrack", heaptrack_recognise, heaptrack_read},
    {"jemalloc", jemalloc_recognise, jemalloc_read},
    {"rbperf", rbperf_recognise, rbperf_read, .takes_event = true},
    {"bpftrace", bpftrace_recognise, bpftrace_read, .takes_event = true},
    {"bcc", bcc_recognise, bcc_read, .takes_event = true},
    {"perf-script", perf_script_recognise, perf_script_read, .takes_event = true},
    {"folded", folded_recognise, folded_read, .takes_event = true},
};

const Format *format_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

static Cursor peek(Window *input, size_t size) {
    window_has(input, size);
    return cursor_over(input->at, MIN(window_size(input), size), false);
}

/* Recognising text may take many bytes, but a live recording must not wait for that many. */
const Format *format_of(Window *input) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        Cursor head = peek(input, formats[i].has_magic ? HEAD_SIZE : WINDOW_MAX_PEEK);
        if (formats[i].recognise(head))
            return formats[i].has_magic || !refusal_is_certain(head) ? &formats[i] : NULL;
    }
    return NULL;
}

const Refusal *format_refusal_of(Window *input) {
    return refusal_of(peek(input, WINDOW_MAX_PEEK));
}

bool format_check_near_misses(Window *input, GError **error) {
    const Refusal *refusal = format_refusal_of(input);
    if (refusal)
        return refusal_fail(refusal, "the input is", error);
    Cursor head = peek(input, WINDOW_MAX_PEEK);
    const char *reason = folded_rejection_reason(head);
    if (!json_check_refusals(head, error) || !check_line_ends(head, error))
        return false;
    if (!reason)
        return true;
    g_autofree char *known = format_list();
    return fail(error, ERROR_UNKNOWN_FORMAT,
                "the input is not a profile in a format that stackyard reads (%s): %s; if it does "
                "hold folded stacks, say so with `_format=folded`, or `convert --from folded`",
                known, reason);
}

char *format_list(void) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(list, FALSE);
}

Cursor head_of(Window *input) {
    return peek(input, HEAD_SIZE);
}
