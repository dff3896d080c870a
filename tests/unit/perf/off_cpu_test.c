/* Time spent waiting, from each way of recording it. */
#include "tests/unit/support/decoding.h"

enum {
    SWITCH_ID = 300,
    THREAD_MAP = 73,
    BPF_OUTPUT = 10,
};

static const EventSpec context_switches = {
    .name = "context-switches", .type = PERF_TYPE_SOFTWARE, .config = 3, .period = 1};

static void write_switch(Writer *w, uint64_t time, uint16_t misc) {
    w->time = time;
    write_words(w, PERF_RECORD_SWITCH, misc, (Words){0});
}

static void write_wait(Writer *w, uint64_t ip, uint64_t from, uint64_t to) {
    w->time = from - 1;
    if (ip)
        write_hit(w, ip);
    write_switch(w, from, PERF_RECORD_MISC_SWITCH_OUT);
    write_switch(w, to, 0);
}

static void assert_waits(const Writer *w, const char *expected) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    const Profile *profile = decoded->profile;
    assert_text(folded_text(profile, "off-cpu"), expected);
    const Event *event = &profile->events.at[profile_find_event(profile, "off-cpu")];
    g_assert_cmpstr(profile_text(profile, event->unit), ==, "nanoseconds");
}

static void test_waits_weigh_their_time_not_their_number(Writer *w) {
    writer_add_event(w, context_switches);
    writer_start_app(w);
    write_wait(w, APP + 1, 2000, 2010);
    write_wait(w, APP + 1, 3000, 3010);
    write_wait(w, APP + 2, 4000, 9000);
    write_wait(w, 0, 10000, 10007);
    write_switch(w, 11000, PERF_RECORD_MISC_SWITCH_OUT); /* it never ends */
    assert_waits(w, "app;[no stack] 7\napp;app+1 20\napp;app+2 5000\n");
}

static void test_threads_wait_apart(Writer *w) {
    writer_add_event(w, context_switches);
    writer_start_app(w);
    write_fork(w, APP_PID, 101);
    write_wait(w, APP + 1, 2000, 5000);
    w->tid = APP_PID;
    write_wait(w, APP + 2, 3000, 9000);
    assert_waits(w, "app;app+1 3000\napp;app+2 6000\n");
}

static void test_cpu_sample_is_not_where_a_thread_waits(Writer *w) {
    writer_start_app(w);
    write_wait(w, APP + 1, 2000, 2500);
    assert_waits(w, "app;[no stack] 500\n");
}

static void test_switches_alone_have_no_cut_chains(Writer *w) {
    writer_start_app(w);
    write_wait(w, 0, 2000, 2500);
    assert_waits(w, "app;[no stack] 500\n");
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(warning_text(decoded->profile, "cut-stacks"), NULL);
}

static void test_lost_switch_in_makes_no_wait(Writer *w) {
    writer_add_event(w, context_switches);
    writer_start_app(w);
    write_hit(w, APP + 1);
    write_switch(w, 2000, PERF_RECORD_MISC_SWITCH_OUT);
    write_wait(w, 0, 8000, 8100);
    assert_waits(w, "app;[no stack] 100\n");
}

static void write_sched_switch(Writer *w, uint64_t time, uint32_t from, uint32_t to) {
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_u32(&raw, 0, 0, from, to);
    w->time = time;
    w->pid = w->tid = from;
    write_sample(w, (SampleSpec){.ip = APP + 1, .raw = &raw});
}

static void test_system_wide_switch_names_who_comes_back(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "sched:sched_switch",
                                    .type = PERF_TYPE_TRACEPOINT,
                                    .config = SWITCH_ID,
                                    .period = 1,
                                    .fields = USUAL_FIELDS | PERF_SAMPLE_RAW});
    put_tracing_data(writer_feature(w, 1), "sched",
                     (const char *[]){"name: sched_switch\nID: 300\nformat:\n"
                                      "\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\n"
                                      "\tfield:pid_t next_pid;\toffset:12;\tsize:4;\n",
                                      NULL});
    write_words(w, THREAD_MAP, 0, WORDS(1, UINT64_MAX, 0, 0));
    writer_start_app(w);
    write_sched_switch(w, 2000, APP_PID, 0);
    write_sched_switch(w, 2700, 0, APP_PID);
    write_sched_switch(w, 3000, APP_PID, 0); /* the idle task does not wait */
    assert_waits(w, "app;app+1 700\n");
}

static void start_with_bpf(Writer *w, const char *name, uint64_t fields) {
    writer_add_event(w, context_switches);
    writer_add_event(
        w, (EventSpec){
               .name = name, .type = PERF_TYPE_SOFTWARE, .config = BPF_OUTPUT, .fields = fields});
    writer_start_app(w);
    write_wait(w, APP + 9, 2000, 2500);
    w->event = 1;
}

static void test_perfs_totals_replace_switches_and_have_no_time(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS);
    w->time = UINT64_C(0xffffffff00000000);
    write_sample(w,
                 (SampleSpec){.period = 777, .chain = WORDS(PERF_CONTEXT_USER, APP + 1, APP + 3)});
    assert_waits(w, "app;app+2;app+1 777\n");
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_cmpuint(decoded->profile->last_time, ==, 1999);
}

static void test_raw_data_overrides_the_sample(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_u32(&raw, APP_PID, APP_PID);
    put_u64(&raw, 888, 3, PERF_CONTEXT_USER, APP + 1, APP + 3, 0);
    w->pid = w->tid = 0;
    write_sample(w, (SampleSpec){.ip = KERNEL, .misc = PERF_RECORD_MISC_KERNEL, .raw = &raw});
    assert_waits(w, "app;app+2;app+1 888\n");
}

static void test_other_bpf_output_leaves_switches_alone(Writer *w) {
    start_with_bpf(w, "my-probe", USUAL_FIELDS);
    write_hit(w, APP);
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_PIPE; w->layout++)
        assert_waits(w, "app;app+9 500\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/off-cpu/waits-weigh-their-time-not-their-number",
                    test_waits_weigh_their_time_not_their_number);
    add_writer_test("/off-cpu/threads-wait-apart", test_threads_wait_apart);
    add_writer_test("/off-cpu/cpu-sample-is-not-where-a-thread-waits",
                    test_cpu_sample_is_not_where_a_thread_waits);
    add_writer_test("/off-cpu/switches-alone-have-no-cut-chains",
                    test_switches_alone_have_no_cut_chains);
    add_writer_test("/off-cpu/lost-switch-in-makes-no-wait", test_lost_switch_in_makes_no_wait);
    add_writer_test("/off-cpu/system-wide-switch-names-who-comes-back",
                    test_system_wide_switch_names_who_comes_back);
    add_writer_test("/off-cpu/perfs-totals-replace-switches-and-have-no-time",
                    test_perfs_totals_replace_switches_and_have_no_time);
    add_writer_test("/off-cpu/raw-data-overrides-the-sample", test_raw_data_overrides_the_sample);
    add_writer_test("/off-cpu/other-bpf-output-leaves-switches-alone",
                    test_other_bpf_output_leaves_switches_alone);
    return g_test_run();
}
