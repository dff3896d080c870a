/* Removes layers of compression, archives and UTF-16, then runs the reader for the format. */
#include "decoder/decode.h"

#include "decoder/base/error.h"
#include "decoder/bundle.h"
#include "decoder/input/archive.h"
#include "decoder/input/utf16.h"
#include "decoder/model/health/health.h"

typedef struct {
    DecodeOptions options;
    BlockPool pool;
    Unpacking unpacking;
    Profile *profile; /* NULL if the input is wanted as one file */
} DecodeContext;

static bool refuse_unknown(const char *what, GError **error) {
    g_autofree char *known = format_list();
    return fail(error, ERROR_UNKNOWN_FORMAT,
                "%s in a format that stackyard reads (%s); send the file as the profiler wrote it",
                what, known);
}

static bool is_web_form(Cursor head) {
    static const char mark[] = "\r\nContent-Disposition: form-data";
    return cursor_starts_with(head, "--") &&
           memmem(head.at, cursor_left(&head), mark, strlen(mark));
}

static bool read_format(DecodeContext *self, Window *input, GError **error) {
    const Format *format =
        self->options.format ? format_named(self->options.format) : format_of(input);
    if (!window_check(input, error))
        return false;
    if (!format)
        return format_check_near_misses(input, error) &&
               refuse_unknown("the input is not a profile", error);
    if (*self->options.event.name && !format->takes_event)
        return given_event_refuse(format->name, error);
    self->profile->format = profile_name(self->profile, format->name);
    DecodeOptions options = self->options;
    options.input_is_cut = &self->unpacking.cut;
    SuspectFilter filter;
    if (options.finder && options.suspects) {
        filter = suspect_filter(options.finder, options.suspects);
        options.finder = &filter.finder;
    }
    return format->read(input, &options, self->profile, error);
}

static bool read_layer(DecodeContext *self, Source *source, unsigned depth, GError **error);

static bool read_bundle(DecodeContext *self, Window *input, BundleKind kind, unsigned depth,
                        GError **error) {
    g_autoptr(Bundle) bundle =
        bundle_read(input, kind, depth, &self->options, &self->unpacking, error);
    if (!bundle)
        return false;
    Source *recording = bundle_recording(bundle, &self->options);
    self->options.has_own_files |= bundle_has_symbols(bundle);
    if (recording)
        return read_layer(self, recording, depth + 1, error);
    if (self->unpacking.cut)
        return fail(error, ERROR_MALFORMED, "it cannot be used; send it again");
    if (!bundle_has_symbols(bundle) && bundle_refusal(bundle))
        return refusal_fail(bundle_refusal(bundle), "the archive holds", error);
    if (!bundle_has_symbols(bundle))
        return refuse_unknown("the archive holds no profile", error);
    return !self->profile ||
           fail(error, ERROR_ONLY_SYMBOLS, "the input holds programs or symbols, and no profile");
}

static bool read_utf16(DecodeContext *self, Window *input, unsigned depth, GError **error) {
    if (utf16_is_binary(head_of(input)))
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the input is UTF-32, or binary data that PowerShell's `>` has damaged by "
                    "saving it as UTF-16; use UTF-8, or the program's own option to write a file");
    g_autoptr(Source) text = utf16_to_utf8(input);
    return read_layer(self, text, depth, error);
}

static bool read_layer(DecodeContext *self, Source *source, unsigned depth, GError **error) {
    g_autoptr(Source) spilling =
        source->seekable ? NULL : source_spill_on_seek(source, self->options.scratch);
    g_auto(Window) input;
    window_init(&input, spilling ? spilling : source, &self->pool);
    Cursor head = head_of(&input);
    if (!window_check(&input, error) || !check_nesting(depth, error))
        return false;
    if (is_compressed(head)) {
        g_autoptr(Source) plain = decompress(&input, &self->unpacking, error);
        return plain && read_layer(self, plain, depth + 1, error);
    }
    if (is_utf16(head))
        return read_utf16(self, &input, depth, error);
    if (!window_size(&input))
        return fail(error, ERROR_NO_SAMPLES,
                    "the input is empty; check that the recorder ran and that the path is right");
    if (is_web_form(head))
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the input is wrapped in a web form, as by `curl -F`; send the bare file, with "
                    "`curl -T FILE`");
    if (!self->profile || is_symbol_file("", head))
        return read_bundle(self, &input, BUNDLE_OF_ONE_FILE, depth, error);
    return is_archive(head) ? read_bundle(self, &input, BUNDLE_OF_MEMBERS, depth, error)
                            : read_format(self, &input, error);
}

static bool read_input(DecodeContext *self, Source *source, GError **error) {
    if (!self->options.max_expanded)
        self->options.max_expanded = UINT64_MAX;
    self->unpacking.limit = self->options.max_expanded;
    bool read = read_layer(self, source, 0, error);
    block_pool_clear(&self->pool);
    if (!read && self->unpacking.cut)
        g_prefix_error(error, "the compressed file or archive is cut short, and so ");
    return read;
}

bool decode_one_file(Source *source, const DecodeOptions *options, GError **error) {
    return read_input(&(DecodeContext){.options = *options}, source, error);
}

Profile *decode(Source *source, const DecodeOptions *options, GError **error) {
    g_autoptr(Profile) profile = profile_new();
    DecodeContext self = {*options, .profile = profile};
    if (!read_input(&self, source, error) || !given_event_check(&options->event, profile, error))
        return NULL;
    if (profile->overflowed) {
        error_set(error, ERROR_MALFORMED,
                  "the weights of one event add up to more than 2^63, so the input is damaged");
        return NULL;
    }
    if (self.unpacking.cut && !profile_has_warning(profile, "truncated"))
        profile_warn(profile, "truncated",
                     "copy the file again, and check that the disk was not full",
                     "the compressed file or archive is cut short; the %" G_GUINT64_FORMAT
                     " samples before the cut are kept",
                     profile_sample_count(profile));
    profile_end_samples(profile);
    if (profile_sample_count(profile))
        profile_check_health(profile,
                             format_named(profile_text(profile, profile->format))->is_perf_data);
    return g_steal_pointer(&profile);
}
