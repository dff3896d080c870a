/* The forms of the container, and their damaged twins. */
#include "tests/unit/support/decoding.h"

#define TWO_SAMPLES "app;app+10 1\napp;app+20 1\n"

static void write_two_samples(Writer *w) {
    writer_start_app(w);
    write_hit(w, APP + 0x10);
    write_hit(w, APP + 0x20);
}

static void assert_two_samples(const GString *file) {
    g_autoptr(Decoded) decoded = decode_bytes(file, (DecodeOptions){0});
    g_assert_no_error(decoded->error);
    assert_text(folded_text(decoded->profile, NULL), TWO_SAMPLES);
    g_assert_false(profile_has_warning(decoded->profile, "truncated"));
}

static void test_any_layout_and_attribute_size(Writer *w) {
    static const uint32_t sizes[] = {64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176, 400};
    write_two_samples(w);
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_ATTRS_LAST; w->layout++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            w->attr_size = sizes[i];
            assert_folded(w, TWO_SAMPLES);
        }
    }
}

static void test_attribute_size_zero_means_64(Writer *w) {
    write_two_samples(w);
    w->attr_size = 64;
    g_auto(Bytes) file = writer_finish(w);
    set_number(&file, get_number(&file, 24, 8) + 4, 4, 0);
    assert_two_samples(file.data);
}

static void test_header_without_feature_bitmap(Writer *w) {
    write_two_samples(w);
    g_auto(Bytes) file = writer_finish(w);
    set_number(&file, 8, 8, 72);
    assert_two_samples(file.data);
}

static void test_features_become_labels(Writer *w) {
    write_two_samples(w);
    put_counted_text(writer_feature(w, 4), "6.1.0-test");
    put_counted_text(writer_feature(w, 6), "s390x");
    put_u32(writer_feature(w, 11), 3);
    put_counted_text(writer_feature(w, 11), "perf");
    put_counted_text(writer_feature(w, 11), "record");
    put_counted_text(writer_feature(w, 11), "my app");
    put_u64(writer_feature(w, 200), 1, 2, 3); /* of a perf yet to come */
    static const Layout layouts[] = {LAYOUT_FILE, LAYOUT_PIPE, LAYOUT_ATTRS_LAST};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(layouts); i++) {
        w->layout = layouts[i / 2];
        w->narrow_longs = i % 2;
        g_autoptr(Decoded) decoded = decode_writer(w);
        const Profile *profile = decoded->profile;
        g_assert_cmpstr(label_value(profile, "host"), ==, "recorder");
        g_assert_cmpstr(label_value(profile, "kernel"), ==, "6.1.0-test");
        g_assert_cmpstr(label_value(profile, "arch"), ==, "s390x");
        g_assert_cmpstr(profile_text(profile, profile->command), ==, "perf record 'my app'");
        g_assert_cmpstr(profile_text(profile, profile->format), ==, "perf");
    }
}

static void test_clock_data_dates_the_first_sample(Writer *w) {
    const uint64_t second = 1000000000;
    w->time = 75 * second;
    write_two_samples(w);
    put_u32(writer_feature(w, 29), 1, 1);
    put_u64(writer_feature(w, 29), 1700000000 * second, 70 * second);
    g_autoptr(Decoded) decoded = decode_writer(w);
    /* Two records come before it, 10 ns apart. */
    g_assert_cmpint(decoded->profile->wall_start, ==, 1700000005 * (int64_t)second + 20);
}

static void test_messages_around_a_pipe_are_skipped(Writer *w) {
    write_two_samples(w);
    w->layout = LAYOUT_PIPE;
    g_auto(Bytes) file = writer_finish(w);
    g_string_prepend(file.data, "Lowering the sampling rate.\n");
    g_string_append(file.data, "[ perf record: Woken up 1 times to write data ]\n");
    assert_two_samples(file.data);
}

static void test_unknown_records_are_skipped(Writer *w) {
    writer_start_app(w);
    write_hit(w, APP + 0x10);
    write_words(w, 50, 0, WORDS(1, 2, 3));
    g_auto(Bytes) unaligned = bytes_new(w->big_endian);
    put_text(&unaligned, "odd size");
    write_record(w, 250, 0, &unaligned);
    write_hit(w, APP + 0x20);
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_PIPE; w->layout++) {
        g_auto(Bytes) file = writer_finish(w);
        assert_two_samples(file.data);
    }
}

/* So many that their table moves, while the first sample waits in its batch. */
static void test_pipe_may_add_events_between_samples(Writer *w) {
    const uint32_t attribute_record = 64, attribute_size = 64;
    w->layout = LAYOUT_PIPE;
    writer_start_app(w);
    write_hit(w, APP + 0x10);
    write_words(w, 82, 0, (Words){0}); /* the end of perf's start-up, after which rounds count */
    write_round(w);
    write_round(w);
    g_auto(Bytes) dummy = bytes_new(w->big_endian);
    put_u32(&dummy, PERF_TYPE_SOFTWARE, attribute_size);
    put_u64(&dummy, PERF_COUNT_SW_DUMMY);
    put_padding(&dummy, attribute_size);
    for (int i = 0; i < 100; i++)
        write_record(w, attribute_record, 0, &dummy);
    write_hit(w, APP + 0x20);
    g_auto(Bytes) file = writer_finish(w);
    assert_two_samples(file.data);
}

static void test_damaged_fields_are_refused(Writer *w) {
    static const struct {
        size_t offset;
        uint64_t value;
    } faults[] = {
        {8, 40},          {8, UINT64_MAX},                    /* header size */
        {16, 0},          {16, 24},         {16, 1 << 20},    /* attribute stride */
        {24, 1ULL << 40}, {32, 0},          {32, UINT64_MAX}, /* attribute table */
        {40, 8},          {40, UINT64_MAX}, {48, UINT64_MAX}, /* records */
    };
    write_two_samples(w);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_auto(Bytes) file = writer_finish(w);
        set_number(&file, faults[i].offset, 8, faults[i].value);
        assert_refused(file.data, ERROR_MALFORMED, "damaged");
    }
}

static void test_cut_header_is_refused(Writer *w) {
    write_two_samples(w);
    g_auto(Bytes) file = writer_finish(w);
    assert_refused(g_string_truncate(file.data, 60), ERROR_MALFORMED, "inside its header");
    assert_refused(g_string_truncate(file.data, 12), ERROR_MALFORMED, "inside its header");
}

static void test_empty_and_foreign_input_is_refused(void) {
    g_autoptr(GString) input = g_string_new(NULL);
    assert_refused(input, ERROR_NO_SAMPLES, "empty");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    while (input->len < 10000)
        g_string_append_c(input, (char)g_rand_int(random));
    assert_refused(input, ERROR_UNKNOWN_FORMAT, "(perf, jfr, pprof, ");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/header/any-layout-and-attribute-size", test_any_layout_and_attribute_size);
    add_writer_test("/header/attribute-size-zero-means-64", test_attribute_size_zero_means_64);
    add_writer_test("/header/header-without-feature-bitmap", test_header_without_feature_bitmap);
    add_writer_test("/header/features-become-labels", test_features_become_labels);
    add_writer_test("/header/clock-data-dates-the-first-sample",
                    test_clock_data_dates_the_first_sample);
    add_writer_test("/header/messages-around-a-pipe-are-skipped",
                    test_messages_around_a_pipe_are_skipped);
    add_writer_test("/header/unknown-records-are-skipped", test_unknown_records_are_skipped);
    add_writer_test("/header/pipe-may-add-events-between-samples",
                    test_pipe_may_add_events_between_samples);
    add_writer_test("/header/damaged-fields-are-refused", test_damaged_fields_are_refused);
    add_writer_test("/header/cut-header-is-refused", test_cut_header_is_refused);
    g_test_add_func("/header/empty-and-foreign-input-is-refused",
                    test_empty_and_foreign_input_is_refused);
    return g_test_run();
}
