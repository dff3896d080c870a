/* `perf record -z`, and the framings that perf cannot read back. */
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/framing.h"

enum {
    LARGEST_SOUND_PAYLOAD = 65512,
    LARGEST_PAYLOAD = 65519,
};

static void start(Writer *w, Compression compression) {
    writer_reset(w);
    w->compression = compression;
    writer_add_event(w, (EventSpec){.name = "cycles", .fields = USUAL_FIELDS | PERF_SAMPLE_RAW});
    writer_start_app(w);
    write_round(w);
}

/* A sample that takes at least `size` bytes when it is compressed. */
static void write_noise(Writer *w, size_t size) {
    g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)w->time);
    g_auto(Bytes) raw = bytes_new(false);
    while (raw.data->len < size)
        g_string_append_c(raw.data, (char)g_rand_int(random));
    write_sample(w, (SampleSpec){.ip = APP, .raw = &raw});
}

static void assert_read(const Writer *w, const char *events, bool repaired) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(events_text(decoded->profile), events);
    g_assert_cmpint(profile_has_warning(decoded->profile, "repaired"), ==, repaired);
    g_assert_false(profile_has_warning(decoded->profile, "truncated"));
}

static void test_payloads_may_end_anywhere(Writer *w) {
    for (Compression compression = COMPRESSED; compression <= COMPRESSED2_AIO; compression++) {
        start(w, compression);
        for (int round = 0; round < 3; round++) {
            write_noise(w, 100);
            write_round(w);
        }
        for (w->max_payload = 1; w->max_payload < 1000; w->max_payload *= 5)
            assert_read(w, "cycles 3 3\n", compression == COMPRESSED2_AIO);
    }
}

static void test_one_payload_may_expand_hugely(Writer *w) {
    start(w, COMPRESSED2);
    g_auto(Bytes) raw = bytes_new(false);
    put_filler(&raw, 0, 60000);
    for (int i = 0; i < 40; i++)
        write_sample(w, (SampleSpec){.ip = APP, .raw = &raw});
    assert_read(w, "cycles 40 40\n", false);

    g_auto(Bytes) file = writer_finish(w);
    g_autoptr(Decoded) limited = decode_bytes(file.data, (DecodeOptions){.max_expanded = 1 << 20});
    g_assert_error(limited->error, STACKYARD_ERROR, ERROR_TOO_LARGE);
    assert_contains(limited->error->message, "--max-expanded");
}

/* The offset of the compressed record that follows the first round. */
static size_t second_push(const Bytes *file, size_t first) {
    return first + get_number(file, first + 6, 2) + 8;
}

static void test_leftovers_in_an_aio_header_are_ignored(Writer *w) {
    start(w, COMPRESSED2_AIO);
    write_noise(w, 100);
    g_auto(Bytes) file = writer_finish(w);
    size_t record = second_push(&file, get_number(&file, 40, 8));
    uint64_t size = get_number(&file, record + 6, 2);
    for (uint64_t leftover = size - 24; leftover <= size; leftover++) {
        set_number(&file, record + 8, 8, leftover);
        g_autoptr(Decoded) decoded = decode_bytes(file.data, (DecodeOptions){0});
        assert_warns(decoded, "repaired", "2 of 2");
        g_assert_cmpuint(decoded->samples->len, ==, 1);
    }
}

/* Writes two samples as one push, and a small one after it. Gives the push's stated size. */
static uint64_t write_large_push(Writer *w, size_t noise) {
    start(w, COMPRESSED2_WRAPPED);
    write_noise(w, 32000);
    write_noise(w, noise);
    write_round(w);
    write_noise(w, 10);
    g_auto(Bytes) records = bytes_new(w->big_endian);
    put_records(&records, w);
    return get_number(&records, second_push(&records, 0) + 8, 8);
}

static void test_pushes_around_the_size_that_wraps(Writer *w) {
    size_t at_the_limit = 33000 + LARGEST_SOUND_PAYLOAD - write_large_push(w, 33000);
    unsigned sound = 0, overflowing = 0, oversized = 0;
    for (size_t noise = at_the_limit - 16; noise < at_the_limit + 24; noise += 2) {
        uint64_t stated = write_large_push(w, noise);
        sound += stated <= LARGEST_SOUND_PAYLOAD;
        overflowing += stated > LARGEST_SOUND_PAYLOAD && stated <= LARGEST_PAYLOAD;
        oversized += stated > LARGEST_PAYLOAD;
        assert_read(w, "cycles 3 3\n", stated > LARGEST_SOUND_PAYLOAD);
    }
    g_assert_true(sound && overflowing && oversized);
}

static void test_chain_of_many_records_is_repaired(Writer *w) {
    start(w, COMPRESSED2_WRAPPED);
    for (int i = 1; i <= 13; i++) {
        write_noise(w, 50000);
        if (i % 6 == 0)
            write_round(w);
    }
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_PIPE; w->layout++)
        assert_read(w, "cycles 13 13\n", true);
}

static void test_lost_last_block_keeps_the_rest(Writer *w) {
    start(w, COMPRESSED2);
    write_noise(w, 100);
    write_round(w);
    write_noise(w, 100);
    for (w->lost_tail = 1; w->lost_tail < 10; w->lost_tail++) {
        g_autoptr(Decoded) decoded = decode_writer(w);
        assert_warns(decoded, "truncated", "last compressed block");
        g_assert_cmpuint(decoded->samples->len, ==, 1);
    }
}

static void test_unknown_damage_keeps_what_came_before(Writer *w) {
    start(w, COMPRESSED2);
    write_noise(w, 100);
    write_round(w);
    write_noise(w, 100);
    g_auto(Bytes) file = writer_finish(w);
    size_t third = second_push(&file, second_push(&file, get_number(&file, 40, 8)));
    set_number(&file, third + 8, 8, 5);
    g_autoptr(Decoded) decoded = decode_bytes(file.data, (DecodeOptions){0});
    g_autofree char *place = g_strdup_printf("damaged at byte %zu", third);
    assert_warns(decoded, "truncated", place);
    g_assert_cmpuint(decoded->samples->len, ==, 1);
}

static void test_later_switch_output_piece_is_explained(Writer *w) {
    start(w, COMPRESSED);
    write_noise(w, 100);
    w->layout = LAYOUT_KILLED;
    g_auto(Bytes) file = writer_finish(w);
    size_t first = get_number(&file, 40, 8);
    g_string_erase(file.data, (gssize)first, (gssize)(second_push(&file, first) - first));
    set_number(&file, 48, 8, file.data->len - first);
    assert_refused(file.data, ERROR_MALFORMED, "--switch-output");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/compression/payloads-may-end-anywhere", test_payloads_may_end_anywhere);
    add_writer_test("/compression/one-payload-may-expand-hugely",
                    test_one_payload_may_expand_hugely);
    add_writer_test("/compression/leftovers-in-an-aio-header-are-ignored",
                    test_leftovers_in_an_aio_header_are_ignored);
    add_writer_test("/compression/pushes-around-the-size-that-wraps",
                    test_pushes_around_the_size_that_wraps);
    add_writer_test("/compression/chain-of-many-records-is-repaired",
                    test_chain_of_many_records_is_repaired);
    add_writer_test("/compression/lost-last-block-keeps-the-rest",
                    test_lost_last_block_keeps_the_rest);
    add_writer_test("/compression/unknown-damage-keeps-what-came-before",
                    test_unknown_damage_keeps_what_came_before);
    add_writer_test("/compression/later-switch-output-piece-is-explained",
                    test_later_switch_output_piece_is_explained);
    return g_test_run();
}
