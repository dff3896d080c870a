/* What is said of a recording that lacks something, and of one without samples. */
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

enum {
    AUXTRACE = 71,
    NAMED = APP + 0x1100,
    UNNAMED = APP + 0x1800,
};

static void write_calls(Writer *w, uint64_t leaf, unsigned count) {
    for (; count; count--)
        write_sample(w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, leaf, NAMED + 1)});
}

static void start(Writer *w, unsigned samples) {
    writer_start_program(w);
    write_calls(w, NAMED, samples);
}

/* Asserts that this is the only warning or, with NULL, that there is none. */
static void assert_file_warns(const Bytes *file, const char *code, const char *part) {
    static const FunctionSpec functions[] = {{.name = "main", .offset = 0x1100, .size = 0x40}, {0}};
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions}, file->big_endian);
    g_autoptr(Decoded) decoded = decode_bytes(file->data, (DecodeOptions){.finder = &files.finder});
    g_assert_no_error(decoded->error);
    if (code)
        assert_warns(decoded, code, part);
    g_assert_cmpuint(decoded->profile->warnings.count, ==, code != NULL);
}

static void assert_only_warning(const Writer *w, const char *code, const char *part) {
    g_auto(Bytes) file = writer_finish(w);
    assert_file_warns(&file, code, part);
}

static void test_healthy_recording_has_no_warning(Writer *w) {
    start(w, 10);
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_ATTRS_LAST; w->layout++)
        for (w->compression = PLAIN; w->compression <= COMPRESSED2; w->compression++)
            if (w->layout != LAYOUT_KILLED)
                assert_only_warning(w, NULL, NULL);
}

static void test_missing_symbols_count_from_five_percent(Writer *w) {
    start(w, 38);
    write_calls(w, UNNAMED, 1);
    assert_only_warning(w, NULL, NULL);
    write_calls(w, UNNAMED, 1);
    assert_only_warning(w, "missing-symbols", "5% of samples are in app (01234567)");
}

static void test_no_call_stacks_count_from_ninety_percent(Writer *w) {
    start(w, 2);
    for (int i = 0; i < 17; i++)
        write_hit(w, NAMED);
    assert_only_warning(w, NULL, NULL);
    write_hit(w, NAMED);
    assert_only_warning(w, "no-call-stacks", "90%");
}

static void test_few_samples_with_callers_are_not_flat(Writer *w) {
    start(w, 1);
    assert_only_warning(w, NULL, NULL);
}

static void test_killed_recorder_keeps_its_whole_samples(Writer *w) {
    start(w, 10);
    w->layout = LAYOUT_KILLED;
    g_auto(Bytes) file = writer_finish(w);
    g_string_truncate(file.data, file.data->len - 1);
    assert_file_warns(&file, "truncated", "never finished this file: its 9 samples");
    w->compression = COMPRESSED2;
    assert_only_warning(w, "truncated", "its 10 samples");
}

static void test_cut_copy_says_where_it_ends(Writer *w) {
    start(w, 10);
    g_auto(Bytes) file = writer_finish(w);
    size_t end = get_number(&file, 40, 8) + get_number(&file, 48, 8);
    g_string_truncate(file.data, end + 20);
    assert_file_warns(&file, "truncated", "all 10 are there");
    g_string_truncate(file.data, end - 1);
    g_autofree char *place = g_strdup_printf("cut short at byte %zu", end - 1);
    assert_file_warns(&file, "truncated", place);
    assert_file_warns(&file, "truncated", "the 9 samples");
}

static void test_pipe_cut_inside_any_record_is_truncated(Writer *w) {
    start(w, 3);
    w->layout = LAYOUT_PIPE;
    g_auto(Bytes) before = writer_finish(w);
    /* This record's type is 10, which is also a newline. */
    write_map(w, (MapSpec){.path = "/lib/a.so", .start = 0x900000, .size = 0x1000});
    g_auto(Bytes) file = writer_finish(w);
    for (size_t kept = 12; kept; kept--) {
        g_string_truncate(file.data, before.data->len + kept);
        assert_file_warns(&file, "truncated", "the 3 samples");
    }
}

static void test_pipe_without_its_header_is_repaired(Writer *w) {
    start(w, 3);
    w->layout = LAYOUT_PIPE;
    g_auto(Bytes) file = writer_finish(w);
    g_string_erase(file.data, 0, 16);
    assert_file_warns(&file, "repaired", "3 samples were recovered");
}

static void test_losses_and_their_summary_count_once(Writer *w) {
    start(w, 30);
    write_words(w, PERF_RECORD_LOST, 0, WORDS(event_id(0, 0), 4));
    write_words(w, PERF_RECORD_LOST, 0, WORDS(event_id(0, 1), 6));
    w->time = 0;
    write_words(w, PERF_RECORD_LOST_SAMPLES, 0, WORDS(9));
    assert_only_warning(w, "lost-samples", "10 records (25%)");
    assert_only_warning(w, "lost-samples", "-m 16M");
}

static void test_filtered_samples_are_not_lost(Writer *w) {
    start(w, 30);
    write_words(w, PERF_RECORD_LOST_SAMPLES, 1 << 15, WORDS(500));
    assert_only_warning(w, NULL, NULL);
    write_words(w, PERF_RECORD_LOST_SAMPLES, 0, WORDS(10));
    assert_only_warning(w, "lost-samples", "the processor dropped 10 samples (25%)");
}

static void test_throttling_is_timed_for_each_stream(Writer *w) {
    start(w, 10);
    write_words(w, PERF_RECORD_THROTTLE, 0, WORDS(1000000, 100, 1));
    write_words(w, PERF_RECORD_THROTTLE, 0, WORDS(2000000, 100, 2));
    write_words(w, PERF_RECORD_UNTHROTTLE, 0, WORDS(3000000, 100, 1));
    write_words(w, PERF_RECORD_UNTHROTTLE, 0, WORDS(3500000, 100, 2));
    assert_only_warning(w, "throttled", "2 times, for 3.5 ms summed over CPUs");
}

static void write_trace(Writer *w) {
    g_auto(Bytes) trace = bytes_new(false);
    put_filler(&trace, 0xff, 200000);
    write_words(w, AUXTRACE, 0, WORDS(trace.data->len, 0, 0, 0, 0));
    write_attached(w, &trace);
}

static void test_hardware_trace_is_skipped(Writer *w) {
    start(w, 0);
    write_trace(w);
    assert_writer_refused(w, ERROR_NO_SAMPLES, "only a hardware trace");
    write_calls(w, NAMED, 7);
    assert_only_warning(w, "undecoded-trace", "only the 7 ordinary samples");
}

static void test_each_lack_of_samples_has_its_cause(Writer *w) {
    start(w, 0);
    assert_writer_refused(w, ERROR_NO_SAMPLES, "--no-samples");
    w->events[0].period = 1000;
    assert_writer_refused(w, ERROR_NO_SAMPLES, "never fired");
    w->layout = LAYOUT_KILLED;
    assert_writer_refused(w, ERROR_NO_SAMPLES, "killed");
    w->layout = LAYOUT_FILE;
    put_u64(writer_feature(w, 24), 1);
    assert_writer_refused(w, ERROR_NO_SAMPLES, "--threads");
}

static void test_counts_are_not_samples(Writer *w) {
    start(w, 0);
    writer_feature(w, 19);
    assert_writer_refused(w, ERROR_NO_SAMPLES, "perf stat");
    writer_reset(w);
    start(w, 0);
    w->layout = LAYOUT_PIPE;
    write_words(w, 76, 0, WORDS(event_id(0, 0), 0, 5, 6, 7));
    assert_writer_refused(w, ERROR_NO_SAMPLES, "perf stat");
}

static void test_killed_threads_file_is_explained_as_such(Writer *w) {
    start(w, 0);
    put_u64(writer_feature(w, 24), 1);
    w->layout = LAYOUT_KILLED;
    assert_writer_refused(w, ERROR_NO_SAMPLES, "--threads");
}

static void test_damage_before_the_first_sample_is_located(Writer *w) {
    start(w, 5);
    set_number(&w->records, 6, 2, 4);
    g_auto(Bytes) file = writer_finish(w);
    g_autofree char *place =
        g_strdup_printf("damaged at byte %u", (unsigned)get_number(&file, 40, 8));
    assert_refused(file.data, ERROR_MALFORMED, place);
}

static void test_attributes_written_over_the_records_are_repaired(Writer *w) {
    start(w, 10);
    g_auto(Bytes) file = writer_finish(w);
    /* The records seem to start under the attributes, and the tail of one follows those. */
    size_t table = get_number(&file, 24, 8), data = get_number(&file, 40, 8);
    size_t first_size = get_number(&file, data + 6, 2);
    memset(file.data->str + data, 0xee, first_size);
    set_number(&file, 40, 8, table);
    set_number(&file, 48, 8, get_number(&file, 48, 8) + data - table);
    assert_file_warns(&file, "repaired", "its 10 samples were recovered");
}

static void test_pipe_that_describes_its_events_last_is_repaired(Writer *w) {
    start(w, 10);
    w->layout = LAYOUT_PIPE;
    for (w->compression = PLAIN; w->compression <= COMPRESSED2; w->compression++) {
        g_auto(Bytes) usual = writer_finish(w);
        size_t attr_size = get_number(&usual, 16 + 6, 2);
        g_auto(Bytes) file = writer_finish(w);
        g_string_erase(file.data, 16, (gssize)attr_size);
        assert_refused(file.data, ERROR_MALFORMED, "before it describes its events");
        put_data(&file, usual.data->str + 16, attr_size);
        assert_file_warns(&file, "repaired", "10 samples were recovered");
    }
}

static void test_kernel_callchains_are_blamed_for_flat_stacks(Writer *w) {
    start(w, 0);
    write_hit(w, NAMED);
    assert_only_warning(w, "no-call-stacks", "-fno-omit-frame-pointer");
    w->events[0].flags = BIT(22);
    assert_only_warning(w, "no-call-stacks", "without --kernel-callchains");
}

static void test_unmapped_addresses_get_each_cure(Writer *w) {
    start(w, 10);
    write_calls(w, 0x900000, 2);
    assert_only_warning(w, "missing-symbols", "--overwrite");
    assert_only_warning(w, "missing-symbols", "as root");
}

static void write_chain_of(Writer *w, size_t frames) {
    uint64_t chain[200] = {PERF_CONTEXT_USER};
    for (size_t i = 1; i <= frames; i++)
        chain[i] = NAMED + 1;
    write_sample(w, (SampleSpec){.chain = {chain, frames + 1}});
}

static void test_chains_at_the_limit_are_cut(Writer *w) {
    start(w, 17);
    write_chain_of(w, 126);
    write_chain_of(w, 128); /* the limit was raised */
    assert_only_warning(w, NULL, NULL);
    write_chain_of(w, 127);
    assert_only_warning(w, "cut-stacks", "5% of samples have a call chain that ends at");
}

static void test_second_recording_in_a_pipe_is_named(Writer *w) {
    start(w, 0);
    w->layout = LAYOUT_PIPE;
    g_auto(Bytes) empty_first = writer_finish(w);
    write_calls(w, NAMED, 3);
    g_auto(Bytes) first = writer_finish(w), second = writer_finish(w);
    put_bytes(&first, &second);
    assert_file_warns(&first, "truncated", "a second recording starts");
    put_bytes(&empty_first, &second);
    assert_refused(empty_first.data, ERROR_MALFORMED, "several recordings");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/diagnosis/healthy-recording-has-no-warning",
                    test_healthy_recording_has_no_warning);
    add_writer_test("/diagnosis/missing-symbols-count-from-five-percent",
                    test_missing_symbols_count_from_five_percent);
    add_writer_test("/diagnosis/no-call-stacks-count-from-ninety-percent",
                    test_no_call_stacks_count_from_ninety_percent);
    add_writer_test("/diagnosis/few-samples-with-callers-are-not-flat",
                    test_few_samples_with_callers_are_not_flat);
    add_writer_test("/diagnosis/killed-recorder-keeps-its-whole-samples",
                    test_killed_recorder_keeps_its_whole_samples);
    add_writer_test("/diagnosis/cut-copy-says-where-it-ends", test_cut_copy_says_where_it_ends);
    add_writer_test("/diagnosis/pipe-cut-inside-any-record-is-truncated",
                    test_pipe_cut_inside_any_record_is_truncated);
    add_writer_test("/diagnosis/pipe-without-its-header-is-repaired",
                    test_pipe_without_its_header_is_repaired);
    add_writer_test("/diagnosis/losses-and-their-summary-count-once",
                    test_losses_and_their_summary_count_once);
    add_writer_test("/diagnosis/filtered-samples-are-not-lost", test_filtered_samples_are_not_lost);
    add_writer_test("/diagnosis/throttling-is-timed-for-each-stream",
                    test_throttling_is_timed_for_each_stream);
    add_writer_test("/diagnosis/hardware-trace-is-skipped", test_hardware_trace_is_skipped);
    add_writer_test("/diagnosis/each-lack-of-samples-has-its-cause",
                    test_each_lack_of_samples_has_its_cause);
    add_writer_test("/diagnosis/counts-are-not-samples", test_counts_are_not_samples);
    add_writer_test("/diagnosis/killed-threads-file-is-explained-as-such",
                    test_killed_threads_file_is_explained_as_such);
    add_writer_test("/diagnosis/damage-before-the-first-sample-is-located",
                    test_damage_before_the_first_sample_is_located);
    add_writer_test("/diagnosis/attributes-written-over-the-records-are-repaired",
                    test_attributes_written_over_the_records_are_repaired);
    add_writer_test("/diagnosis/pipe-that-describes-its-events-last-is-repaired",
                    test_pipe_that_describes_its_events_last_is_repaired);
    add_writer_test("/diagnosis/kernel-callchains-are-blamed-for-flat-stacks",
                    test_kernel_callchains_are_blamed_for_flat_stacks);
    add_writer_test("/diagnosis/unmapped-addresses-get-each-cure",
                    test_unmapped_addresses_get_each_cure);
    add_writer_test("/diagnosis/chains-at-the-limit-are-cut", test_chains_at_the_limit_are_cut);
    add_writer_test("/diagnosis/second-recording-in-a-pipe-is-named",
                    test_second_recording_in_a_pipe_is_named);
    return g_test_run();
}
