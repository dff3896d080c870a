#include "decoder/decode.h"

#include "decoder/base/error.h"
#include "decoder/perf/reader.h"
#include "decoder/profile/health.h"

enum {
    HEAD_SIZE = 4096
};

typedef struct {
    const char *name;
    bool (*recognise)(Cursor head);
    /* Fills the profile, or says why there is none; input without samples is an error. */
    bool (*read)(Window *input, const DecodeOptions *options, Profile *profile, GError **error);
} Format;

static const Format formats[] = {
    {"perf", perf_recognise, perf_read},
};

static const Format *format_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

bool decode_knows_format(const char *name) {
    return format_named(name) != NULL;
}

char *decode_format_list(void) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(list, FALSE);
}

static const Format *recognise(Window *input, const DecodeOptions *options, GError **error) {
    window_has(input, HEAD_SIZE);
    if (!window_check(input, error))
        return NULL;
    if (!window_size(input)) {
        error_set(error, ERROR_NO_SAMPLES,
                  "the input is empty; check that the recorder ran and that the path is right");
        return NULL;
    }
    Cursor head = cursor_over(input->at, MIN(window_size(input), HEAD_SIZE), false);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (options->format ? g_str_equal(options->format, formats[i].name)
                            : formats[i].recognise(head))
            return &formats[i];
    g_autofree char *known = decode_format_list();
    error_set(error, ERROR_UNKNOWN_FORMAT,
              "the input is not a profile in a format that stackyard reads (%s); send the file "
              "that `perf record` wrote",
              known);
    return NULL;
}

static Profile *read_profile(Source *source, BlockPool *pool, const DecodeOptions *options,
                             GError **error) {
    g_auto(Window) input;
    window_init(&input, source, pool);
    const Format *format = recognise(&input, options, error);
    g_autoptr(Profile) profile = profile_new();
    if (!format || !format->read(&input, options, profile, error))
        return NULL;
    if (profile->overflowed) {
        error_set(error, ERROR_MALFORMED,
                  "the weights of one event add up to more than 2^63, so the input is damaged");
        return NULL;
    }
    profile->format = profile_name(profile, format->name);
    profile_check_health(profile);
    return g_steal_pointer(&profile);
}

Profile *decode(Source *source, const DecodeOptions *options, GError **error) {
    g_autoptr(Source) spilling =
        source->seekable ? NULL : source_spill_on_seek(source, options->scratch);
    BlockPool pool = {0};
    Profile *profile = read_profile(spilling ? spilling : source, &pool, options, error);
    block_pool_clear(&pool);
    return profile;
}
