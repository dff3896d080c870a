#include "decoder/formats.h"

#include "decoder/perf/reader.h"

static const Format formats[] = {
    {"perf", perf_recognise, perf_read},
};

const Format *format_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

const Format *format_of(Cursor head) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].recognise(head))
            return &formats[i];
    return NULL;
}

char *format_list(void) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(list, FALSE);
}

Cursor head_of(Window *input) {
    window_has(input, HEAD_SIZE);
    return cursor_over(input->at, MIN(window_size(input), HEAD_SIZE), false);
}
