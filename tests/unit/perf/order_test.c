/* Records take effect in time order, whatever their order in the file. */
#include "tests/unit/support/decoding.h"

/* Rounds count only once the state from before the recording, which has time 0, is known. */
static void start(Writer *w) {
    w->time = 0;
    writer_start_app(w);
}

static void test_mapping_from_the_next_round_applies(Writer *w) {
    start(w);
    w->time = 3000;
    write_hit(w, 0x900010);
    write_round(w);
    w->time = 2000;
    write_map(w, (MapSpec){.path = "/lib/late.so", .start = 0x900000, .size = 0x1000});
    write_round(w);
    assert_folded(w, "app;late.so+10 1\n");
}

static void test_equal_times_keep_file_order(Writer *w) {
    writer_start_app(w);
    w->time = 3000;
    write_hit(w, APP + 1);
    w->time = 2000;
    write_hit(w, APP + 2);
    w->time = 3000;
    write_comm(w, "renamed");
    w->time = 3000;
    write_hit(w, APP + 3);
    assert_folded(w, "app;app+1 1\napp;app+2 1\nrenamed;app+3 1\n");
}

static void test_synthesised_state_may_come_last(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "cycles"});
    for (int round = 0; round < 3; round++) {
        write_hit(w, APP + 1);
        write_round(w);
    }
    w->time = 0;
    writer_start_app(w);
    assert_folded(w, "app;app+1 3\n");
}

static void test_late_sample_is_kept(Writer *w) {
    start(w);
    w->time = 9000;
    for (int round = 0; round < 3; round++) {
        write_hit(w, APP + 1);
        write_round(w);
    }
    w->time = 2000;
    write_hit(w, APP + 2);
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(folded_text(decoded->profile, NULL), "app;app+1 3\napp;app+2 1\n");
    g_assert_cmpuint(decoded->profile->first_time, ==, 2000);
    g_assert_cmpuint(decoded->profile->last_time, ==, 9020);
    assert_text(detail_text(decoded->profile, "losses/late"), "1");
}

static void test_records_without_times_keep_file_order(Writer *w) {
    uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD;
    writer_add_event(w, (EventSpec){.name = "cycles", .fields = fields, .no_trailer = true});
    writer_start_app(w);
    write_hit(w, APP + 1);
    write_comm(w, "renamed");
    write_hit(w, APP + 2);
    assert_folded(w, "app;app+1 1\nrenamed;app+2 1\n");
}

/* Step N happens at time 2000 + N on a random CPU: a rename every seventh step, else a sample. The
 * rings are drained in turn while the steps go on, as perf does it. */
static void check_drained_rings(Writer *w, GRand *random) {
    enum {
        STEPS = 1500
    };
    uint32_t cpu_of[STEPS], drained[CPU_COUNT] = {0};
    g_autoptr(GString) expected = g_string_new(NULL);
    for (uint32_t step = 0; step < STEPS; step++) {
        cpu_of[step] = random_below(random, CPU_COUNT);
        if (step % 7)
            g_string_append_printf(expected, "cpu-clock 100 %u name%u;app+%x 1\n", 2000 + step,
                                   step / 7, step);
    }
    start(w);
    for (uint32_t now = 0; drained[0] < STEPS; write_round(w)) {
        for (w->cpu = 0; w->cpu < CPU_COUNT; w->cpu++) {
            now += random_below(random, 40);
            for (; drained[w->cpu] < MIN(now, STEPS); drained[w->cpu]++) {
                uint32_t step = drained[w->cpu];
                g_autofree char *name = g_strdup_printf("name%u", step / 7);
                w->time = 2000 + step;
                if (cpu_of[step] == w->cpu && step % 7)
                    write_hit(w, APP + step);
                else if (cpu_of[step] == w->cpu)
                    write_comm(w, name);
            }
        }
    }
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(samples_text(decoded), expected->str);
}

static void test_drained_rings_come_out_in_time_order(Writer *w) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (Compression compression = PLAIN; compression <= COMPRESSED2; compression++) {
        writer_reset(w);
        w->compression = compression;
        check_drained_rings(w, random);
    }
}

static void test_round_larger_than_the_read_buffer(Writer *w) {
    enum {
        SAMPLES = 20000
    };
    writer_start_app(w);
    for (uint32_t left = SAMPLES; left; left--) {
        w->time = 2000 + left; /* newest first, as with --overwrite */
        write_sample(w, (SampleSpec){.ip = APP, .period = left});
    }
    g_auto(Bytes) file = writer_finish(w);
    g_autoptr(Source) source = source_in_pieces(file.data, 1, 70000);
    g_autoptr(Decoded) decoded = decode_source(source, (DecodeOptions){0});
    for (unsigned i = 0; i < SAMPLES; i++)
        g_assert_cmpuint(sample_column(decoded, i, COLUMN_WEIGHT), ==, i + 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/order/mapping-from-the-next-round-applies",
                    test_mapping_from_the_next_round_applies);
    add_writer_test("/order/equal-times-keep-file-order", test_equal_times_keep_file_order);
    add_writer_test("/order/synthesised-state-may-come-last", test_synthesised_state_may_come_last);
    add_writer_test("/order/late-sample-is-kept", test_late_sample_is_kept);
    add_writer_test("/order/records-without-times-keep-file-order",
                    test_records_without_times_keep_file_order);
    add_writer_test("/order/drained-rings-come-out-in-time-order",
                    test_drained_rings_come_out_in_time_order);
    add_writer_test("/order/round-larger-than-the-read-buffer",
                    test_round_larger_than_the_read_buffer);
    return g_test_run();
}
