#include "tests/unit/support/foreign.h"

#include <inttypes.h>
#include <zstd.h>

#include "tests/unit/support/seeds.h"

static void append_frame(GString *text, const Profile *profile, const Frame *frame) {
    const Function *function = &profile->functions.at[frame->function];
    g_string_append(text, profile_text(profile, function->name));
    if (function->module != NO_MODULE)
        g_string_append_printf(text, "@%s",
                               profile_text(profile, profile->modules.at[function->module].path));
    if (frame->file)
        g_string_append_printf(text, "(%s:%u)", profile_text(profile, frame->file), frame->line);
}

static char *tally_text(const Profile *profile, const Tally *tally) {
    g_autoptr(GString) stack = g_string_new(NULL);
    for (uint32_t at = tally->stack; at != EMPTY_STACK; at = profile->stacks.at[at].caller) {
        const Location *location = profile_leaf(profile, at);
        g_autoptr(GString) frames = g_string_new(NULL);
        for (uint32_t i = 0; i < location->frame_count; i++)
            append_frame(g_string_append_c(frames, i ? '+' : ';'), profile,
                         &profile->frames.at[location->first_frame + i]);
        g_string_prepend(stack, frames->str);
    }
    const Event *event = &profile->events.at[tally->event];
    return g_strdup_printf("%s/%s %s%s %" PRIu64 " %" PRIu64 "\n",
                           profile_text(profile, event->name), profile_text(profile, event->unit),
                           profile_text(profile, profile->threads.at[tally->thread].comm),
                           stack->str, tally->samples, tally->weight);
}

static int compare_lines(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *reading_from(Source *source) {
    g_autoptr(Decoded) decoded = decode_source(source, (DecodeOptions){0});
    const Profile *profile = decoded->profile;
    if (!profile)
        return g_strconcat("error: ", decoded->error->message, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        g_ptr_array_add(lines, tally_text(profile, &profile->tallies.at[i]));
    g_ptr_array_sort(lines, compare_lines);
    GString *text = g_string_append_c(g_string_new(profile_text(profile, profile->format)), '\n');
    for (guint i = 0; i < lines->len; i++)
        g_string_append(text, lines->pdata[i]);
    g_autofree char *skipped = warning_text(profile, "skipped-lines");
    const char *first = skipped ? strstr(skipped, "is line ") : NULL;
    if (first)
        g_string_append_printf(text, "skipped %lu from %lu\n", strtoul(skipped, NULL, 10),
                               strtoul(first + strlen("is line "), NULL, 10));
    return g_string_free(text, FALSE);
}

char *reading_of(const GString *data) {
    seed_save_input(data);
    g_autoptr(Source) source = source_from_memory(data->str, data->len);
    return reading_from(source);
}

void assert_reads(const char *text, const char *expected) {
    g_autoptr(GString) data = g_string_new(text);
    assert_text(reading_of(data), expected);
}

void assert_text_refused(const char *text, ErrorCode code, const char *part) {
    g_autoptr(GString) data = g_string_new(text);
    assert_refused(data, code, part);
}

/* decode_source asserts that there is either an error or a profile that can be stored. */
static void decode_damaged(const GString *data) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 150; round++) {
        g_autoptr(GString) damaged = g_string_new_len(data->str, (gssize)data->len);
        if (round % 3 == 0)
            damage(damaged, random);
        else
            g_string_erase(damaged, random_below(random, data->len), round % 3 == 1 ? 1 : -1);
        g_free(reading_of(damaged));
    }
}

void assert_survives_transport(const GString *data, const char *expected) {
    assert_text(reading_of(data), expected);
    for (uint32_t largest = 1; largest < 1000; largest *= 7) {
        g_autoptr(Source) pieces = source_in_pieces(data, largest, largest);
        assert_text(reading_from(pieces), expected);
    }
    g_autoptr(GString) packed =
        g_string_set_size(g_string_new(NULL), ZSTD_compressBound(data->len));
    g_string_truncate(packed, ZSTD_compress(packed->str, packed->len, data->str, data->len, 1));
    assert_text(reading_of(packed), expected);
    decode_damaged(data);
}

GString *utf16_of(const char *text, bool big_endian) {
    g_autofree char *marked = g_strconcat(BYTE_ORDER_MARK, text, NULL);
    gsize size = 0;
    g_autofree char *bytes =
        g_convert(marked, -1, big_endian ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &size, NULL);
    g_assert_nonnull(bytes);
    return g_string_new_len(bytes, (gssize)size);
}

void assert_reads_however_saved(const char *text, const char *expected) {
    static const struct {
        const char *before, *newline;
    } ways[] = {
        {"", "\r\n"},
        {"", "\n\n"},
        {"\xef\xbb\xbf", "\n"},
        {"\n\n", "\n"},
        {"$ sudo ./profile-it > out\n======\nTaken on the canary; see the ticket.\n\n", "\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(GString) saved = g_string_new(text);
        g_string_replace(saved, "\n", ways[i].newline, 0);
        assert_reads(g_string_prepend(saved, ways[i].before)->str, expected);
    }
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        g_autoptr(GString) wide = utf16_of(text, big_endian);
        assert_text(reading_of(wide), expected);
    }
    g_autofree char *unended = g_strchomp(g_strdup(text));
    assert_reads(unended, expected);
    g_autoptr(GString) data = g_string_new(text);
    assert_survives_transport(data, expected);
}
