/* `{a,b}:S`: each member is an event, weighed by what its counter gained. */
#include "tests/unit/support/decoding.h"

static void start(Writer *w, const char *member, uint64_t config, uint64_t flags) {
    EventSpec event = {.name = "cycles",
                       .fields = USUAL_FIELDS | PERF_SAMPLE_READ,
                       .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
                                      PERF_FORMAT_TOTAL_TIME_ENABLED | BIT(4),
                       .flags = flags};
    writer_add_event(w, event);
    event.name = member;
    event.config = config;
    writer_add_event(w, event);
    writer_start_app(w);
}

static void write_reading(Writer *w, uint64_t offset, uint64_t leader, uint64_t member) {
    write_sample(
        w, (SampleSpec){.ip = APP + offset, .period = 999, .counters = WORDS(leader, member)});
}

static void assert_member(const Writer *w, const char *expected) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(folded_text(decoded->profile, "instructions"), expected);
}

static void test_member_that_gained_nothing_has_no_sample(Writer *w) {
    start(w, "instructions", 1, 0);
    write_reading(w, 1, 100, 30);
    write_reading(w, 2, 250, 30);
    write_reading(w, 3, 300, 37);
    assert_events(w, "cycles 3 300\ninstructions 2 37\n");
    assert_member(w, "app;app+1 30\napp;app+3 7\n");
}

static void test_each_cpu_counts_apart_in_time_order(Writer *w) {
    start(w, "instructions", 1, 0);
    w->time = 4000;
    write_reading(w, 3, 200, 35);
    w->time = 2000;
    write_reading(w, 1, 100, 30);
    w->cpu = 1;
    write_reading(w, 2, 100, 50);
    assert_member(w, "app;app+1 30\napp;app+2 50\napp;app+3 5\n");
}

static void test_only_inherited_counters_count_per_thread(Writer *w) {
    for (int inherit = 0; inherit < 2; inherit++) {
        writer_reset(w);
        start(w, "instructions", 1, inherit ? BIT(FLAG_INHERIT) : 0);
        write_reading(w, 1, 100, 30);
        write_fork(w, APP_PID, 101);
        write_reading(w, 2, 200, 50);
        assert_member(w, inherit ? "app;app+1 30\napp;app+2 50\n" : "app;app+1 30\napp;app+2 20\n");
    }
}

static void test_value_that_goes_down_starts_again(Writer *w) {
    start(w, "instructions", 1, BIT(FLAG_INHERIT));
    write_reading(w, 1, 100, 30);
    write_reading(w, 2, 10, 4);
    write_reading(w, 3, 20, 5);
    assert_member(w, "app;app+1 30\napp;app+2 4\napp;app+3 1\n");
}

static void test_group_is_listed_without_features(Writer *w) {
    start(w, "instructions", 1, 0);
    write_reading(w, 1, 100, 30);
    w->layout = LAYOUT_KILLED;
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(detail_text(decoded->profile, "groups"),
                "[{'leader':'cycles','leader_sampled':true,'members':['cycles','instructions'],'"
                "skew':[]}]");
}

static void test_plain_group_is_listed_from_its_feature(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "alone"});
    writer_add_event(w, (EventSpec){.name = "first"});
    writer_add_event(w, (EventSpec){.name = "second"});
    put_u32(writer_feature(w, 17), 1);
    put_counted_text(writer_feature(w, 17), "{anon_group}");
    put_u32(writer_feature(w, 17), 1, 2);
    write_hit(w, APP);
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(
        detail_text(decoded->profile, "groups"),
        "[{'leader':'first','leader_sampled':false,'members':['first','second'],'skew':[]}]");
}

/* The leader gains 10,000 a reading, and its twin that much more. */
static Decoded *decode_twins(Writer *w, Words differences) {
    writer_reset(w);
    start(w, "cycles", 0, 0);
    uint64_t ahead = 0;
    for (uint64_t i = 1; i <= differences.count; i++) {
        ahead += differences.at[i - 1];
        write_reading(w, 0, 10000 * i, 10000 * i + ahead);
    }
    return decode_writer(w);
}

static void test_steady_skew_is_told_from_an_outlier(Writer *w) {
    g_autoptr(Decoded) decoded = decode_twins(w, WORDS(30, 30, 0, 30, 90000, 30, 30, 0, 30, 30));
    assert_text(detail_text(decoded->profile, "groups/0/skew"),
                "[{'events':['cycles','cycles.2'],'identical':0.2,'largest_difference':90000,"
                "'median_difference':30,'reads':10,'within_one_percent':0.9}]");
    g_assert_false(profile_has_warning(decoded->profile, "group-skew"));
}

static void test_wide_disagreement_is_a_warning(Writer *w) {
    g_autoptr(Decoded) decoded = decode_twins(w, WORDS(0, 0, 200, 0, 0, 0, 200, 0, 0, 0));
    assert_warns(decoded, "group-skew", "20%");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/leader-sampling/member-that-gained-nothing-has-no-sample",
                    test_member_that_gained_nothing_has_no_sample);
    add_writer_test("/leader-sampling/each-cpu-counts-apart-in-time-order",
                    test_each_cpu_counts_apart_in_time_order);
    add_writer_test("/leader-sampling/only-inherited-counters-count-per-thread",
                    test_only_inherited_counters_count_per_thread);
    add_writer_test("/leader-sampling/value-that-goes-down-starts-again",
                    test_value_that_goes_down_starts_again);
    add_writer_test("/leader-sampling/group-is-listed-without-features",
                    test_group_is_listed_without_features);
    add_writer_test("/leader-sampling/plain-group-is-listed-from-its-feature",
                    test_plain_group_is_listed_from_its_feature);
    add_writer_test("/leader-sampling/steady-skew-is-told-from-an-outlier",
                    test_steady_skew_is_told_from_an_outlier);
    add_writer_test("/leader-sampling/wide-disagreement-is-a-warning",
                    test_wide_disagreement_is_a_warning);
    return g_test_run();
}
