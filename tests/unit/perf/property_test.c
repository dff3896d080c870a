/* What must hold for any split, any cut and any damage of a recording. */
#include "tests/unit/support/decoding.h"

enum {
    SAMPLES = 24
};

/* Two events and two processes, with kernel and user frames, in several rounds. */
static Bytes varied_recording(Writer *w, Layout layout, Compression compression) {
    writer_reset(w);
    w->layout = layout;
    w->compression = compression;
    w->max_payload = 90;
    uint64_t rich = USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |
                    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
    writer_add_event(w, (EventSpec){.name = "cpu-clock", .type = PERF_TYPE_SOFTWARE});
    writer_add_event(w, (EventSpec){.name = "cycles", .fields = rich, .user_registers = 0x1c0});
    put_u32(writer_feature(w, 7), 2, 2);
    put_u32(writer_feature(w, 13), 0, 0, 0, 0, 1, 0);
    writer_list_build_id(w, "/bin/app", "0123456789abcdef");
    writer_start_app(w);
    writer_map_kernel(w);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        if (i == SAMPLES / 2)
            write_fork(w, 200, 200);
        w->event = i % 3 == 0;
        write_sample(w, (SampleSpec){.misc = PERF_RECORD_MISC_KERNEL,
                                     .period = 1 + i,
                                     .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL + i,
                                                    PERF_CONTEXT_USER, APP + i, APP + 0x99),
                                     .branches = WORDS(APP, APP + 1),
                                     .stack = WORDS(1, 2)});
        if (i % 5 == 4)
            write_round(w);
    }
    return writer_finish(w);
}

typedef void Property(GString *file, const Decoded *whole, GRand *random);

static void check_every_form(Writer *w, Property *check) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5 + w->big_endian);
    for (Layout layout = LAYOUT_FILE; layout <= LAYOUT_ATTRS_LAST; layout++) {
        for (Compression compression = PLAIN; compression <= COMPRESSED2_AIO; compression++) {
            g_auto(Bytes) file = varied_recording(w, layout, compression);
            g_autoptr(Source) source = source_from_memory(file.data->str, file.data->len);
            g_autoptr(Decoded) whole = decode_source(source, (DecodeOptions){0});
            g_assert_no_error(whole->error);
            assert_text(events_text(whole->profile), "cpu-clock 16 208\ncycles 8 92\n");
            check(file.data, whole, random);
        }
    }
}

static Decoded *decode_stream(const GString *file, GRand *random, size_t largest_piece) {
    g_autoptr(Source) source = source_in_pieces(file, g_rand_int(random), largest_piece);
    return decode_source(source, (DecodeOptions){0});
}

static void check_splits(GString *file, const Decoded *whole, GRand *random) {
    g_autofree char *expected = outcome_text(whole);
    for (size_t largest = 1; largest < 10000; largest *= 6) {
        g_autoptr(Decoded) split = decode_stream(file, random, largest);
        assert_text(outcome_text(split), expected);
    }
}

static void check_cuts(GString *file, const Decoded *whole, GRand *random) {
    g_autofree char *all = samples_text(whole);
    size_t most = SAMPLES, step = file->len / 10;
    while (file->len) {
        size_t cut = 1 + random_below(random, step);
        g_string_truncate(file, file->len - MIN(cut, file->len));
        g_autoptr(Decoded) part = decode_stream(file, random, 1000);
        g_autofree char *kept = samples_text(part);
        g_assert_true(g_str_has_prefix(all, kept));
        g_assert_cmpuint(part->samples->len, <=, most);
        most = part->samples->len;
    }
    g_assert_cmpuint(most, ==, 0);
}

/* Decoding asserts that the result is a sound profile or an error; the sanitizers do the rest. */
static void check_damage(GString *file, G_GNUC_UNUSED const Decoded *whole, GRand *random) {
    for (int round = g_test_thorough() ? 1000 : 25; round; round--) {
        g_autoptr(GString) damaged = g_string_new_len(file->str, (gssize)file->len);
        damage(damaged, random);
        g_autoptr(Decoded) decoded = decode_stream(damaged, random, 1000);
        if (decoded->error)
            g_assert_cmpint(decoded->error->code, !=, ERROR_INTERNAL);
    }
}

static void test_any_split_gives_the_same_profile(Writer *w) {
    check_every_form(w, check_splits);
}

static void test_any_cut_gives_a_prefix_or_an_error(Writer *w) {
    check_every_form(w, check_cuts);
}

static void test_any_damage_gives_a_profile_or_a_cause(Writer *w) {
    check_every_form(w, check_damage);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/property/any-split-gives-the-same-profile",
                    test_any_split_gives_the_same_profile);
    add_writer_test("/property/any-cut-gives-a-prefix-or-an-error",
                    test_any_cut_gives_a_prefix_or_an_error);
    add_writer_test("/property/any-damage-gives-a-profile-or-a-cause",
                    test_any_damage_gives_a_profile_or_a_cause);
    return g_test_run();
}
