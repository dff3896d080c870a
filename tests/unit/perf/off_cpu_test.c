/* Time spent waiting, from each way of recording it. */
#include "tests/unit/support/decoding.h"

enum {
    SWITCH_ID = 300,
    WAKING_ID = 301,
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

static void test_preempted_time_is_marked(Writer *w) {
    writer_add_event(w, context_switches);
    writer_start_app(w);
    write_wait(w, APP + 1, 2000, 2010);
    write_hit(w, APP + 1);
    write_switch(w, 3000, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    write_switch(w, 3400, 0);
    assert_waits(w, "app;app+1 10\napp;app+1;[preempted] 400\n");
}

/* Values of prev_state. */
enum {
    RUNNABLE = 0,
    SLEEPING = 1,
    ZOMBIE = 0x20,
    PREEMPTED = 0x100,
};

static void write_sched_switch(Writer *w, uint64_t time, uint32_t from, uint64_t state,
                               uint32_t to) {
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_u32(&raw, 0, 0, from, to);
    put_u64(&raw, state);
    w->time = time;
    w->event = 0;
    w->pid = w->tid = from;
    write_sample(w, (SampleSpec){.ip = APP + 1, .raw = &raw});
}

static void write_waking(Writer *w, uint64_t time, uint32_t woken) {
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_u32(&raw, 0, 0, woken);
    w->time = time;
    w->event = 1;
    w->pid = w->tid = 0;
    write_sample(w, (SampleSpec){.ip = KERNEL, .misc = PERF_RECORD_MISC_KERNEL, .raw = &raw});
}

static void start_system_wide(Writer *w) {
    EventSpec event = {.name = "sched:sched_switch",
                       .type = PERF_TYPE_TRACEPOINT,
                       .config = SWITCH_ID,
                       .period = 1,
                       .fields = USUAL_FIELDS | PERF_SAMPLE_RAW};
    writer_add_event(w, event);
    event.name = "sched:sched_waking";
    event.config = WAKING_ID;
    writer_add_event(w, event);
    put_tracing_data(writer_feature(w, 1), "sched",
                     (const char *[]){"name: sched_switch\nID: 300\nformat:\n"
                                      "\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\n"
                                      "\tfield:pid_t next_pid;\toffset:12;\tsize:4;\n"
                                      "\tfield:long prev_state;\toffset:16;\tsize:8;\n",
                                      "name: sched_waking\nID: 301\nformat:\n"
                                      "\tfield:int common_pid;\toffset:4;\tsize:4;\n"
                                      "\tfield:pid_t pid;\toffset:8;\tsize:4;\n",
                                      NULL});
    write_words(w, THREAD_MAP, 0, WORDS(1, UINT64_MAX, 0, 0));
    writer_start_app(w);
}

static void test_system_wide_switch_names_who_comes_back(Writer *w) {
    start_system_wide(w);
    write_sched_switch(w, 2000, APP_PID, SLEEPING, 0);
    write_sched_switch(w, 2700, 0, RUNNABLE, APP_PID);
    write_sched_switch(w, 3000, APP_PID, SLEEPING, 0); /* the idle task does not wait */
    write_sched_switch(w, 3050, 0, RUNNABLE, 200);
    assert_waits(w, "app;app+1 750\n");
}

static void test_previous_state_tells_why_a_thread_left(Writer *w) {
    start_system_wide(w);
    write_sched_switch(w, 2000, APP_PID, RUNNABLE, 0);
    write_sched_switch(w, 2001, 0, RUNNABLE, APP_PID);
    write_sched_switch(w, 3000, APP_PID, PREEMPTED, 0);
    write_sched_switch(w, 3020, 0, RUNNABLE, APP_PID);
    write_sched_switch(w, 4000, APP_PID, ZOMBIE, 0);
    write_sched_switch(w, 9000, 0, RUNNABLE, 200);
    assert_waits(w, "app;app+1;[preempted] 21\n");
}

static void test_wake_up_splits_a_wait(Writer *w) {
    start_system_wide(w);
    write_waking(w, 1500, APP_PID); /* it is running */
    write_sched_switch(w, 2000, APP_PID, SLEEPING, 0);
    write_waking(w, 2100, 200);
    write_waking(w, 2600, APP_PID);
    write_waking(w, 2650, APP_PID);
    write_sched_switch(w, 2700, 0, RUNNABLE, APP_PID);
    assert_waits(w, "app;app+1 600\napp;app+1;[run queue] 100\n");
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

static void write_measured(Writer *w, uint64_t time, uint32_t first_id, uint32_t second_id,
                           unsigned frames) {
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_u32(&raw, first_id, second_id);
    put_u64(&raw, 1000, 1 + frames, PERF_CONTEXT_USER);
    for (unsigned i = 0; i < frames; i++)
        put_u64(&raw, APP + 1);
    put_u64(&raw, 0);
    w->time = time;
    write_sample(w, (SampleSpec){.ip = KERNEL, .misc = PERF_RECORD_MISC_KERNEL, .raw = &raw});
}

/* The thread's id is the lower one, as after the ids have wrapped. */
static void test_known_threads_tell_the_order_of_measured_ids(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
    write_fork(w, APP_PID, 7);
    write_comm(w, "db");
    for (uint64_t time = 5000; time; time = time == 5000 ? UINT64_C(0xffffffff00000000) : 0) {
        write_measured(w, time, APP_PID, 7, 1);
        write_measured(w, time, 7, APP_PID, 1);
    }
    write_measured(w, 6000, 8, APP_PID, 1); /* only its process is known */
    assert_waits(w, ":8;app+1 1000\ndb;app+1 4000\n");
}

static void test_unknown_process_has_the_lower_id(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
    write_measured(w, 5000, 501, 500, 1);
    write_measured(w, 6000, 500, 501, 1);
    assert_waits(w, ":501;[unknown] 2000\n");
}

static void test_measured_wait_ends_at_its_time(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
    write_measured(w, 2600, APP_PID, APP_PID, 1);
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_cmpuint(decoded->profile->first_time, ==, 1600);
    g_assert_cmpuint(decoded->profile->last_time, ==, 2600);
}

static void test_switches_add_the_wait_that_perf_never_measured(Writer *w) {
    start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
    w->event = 0;
    write_switch(w, 3000, PERF_RECORD_MISC_SWITCH_OUT);
    w->event = 1;
    write_measured(w, 3700, 200, 200, 1);
    assert_waits(w, ":200;[unknown] 1000\napp;[no stack] 700\n");
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_cmpuint(decoded->profile->last_time, ==, 3700);
}

static void test_measured_stack_of_32_frames_is_truncated(Writer *w) {
    for (unsigned frames = 31; frames <= 32; frames++) {
        writer_reset(w);
        start_with_bpf(w, "offcpu-time", USUAL_FIELDS | PERF_SAMPLE_RAW);
        write_measured(w, 5000, APP_PID, APP_PID, frames);
        g_autoptr(GString) expected = g_string_new(frames == 32 ? "app;[truncated];" : "app;");
        for (unsigned i = 1; i < frames; i++)
            g_string_append(expected, "app+0;");
        assert_waits(w, g_string_append(expected, "app+1 1000\n")->str);

        g_autoptr(Decoded) decoded = decode_writer(w);
        const Profile *profile = decoded->profile;
        unsigned warnings = 0;
        for (uint32_t i = 0; i < profile->warnings.count; i++)
            warnings +=
                g_str_equal(profile_text(profile, profile->warnings.at[i].code), "cut-stacks");
        g_assert_cmpuint(warnings, ==, frames == 32);
        if (warnings)
            assert_warns(decoded, "cut-stacks", "32 frames; it hangs under [truncated]; no option");
    }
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
    add_writer_test("/off-cpu/preempted-time-is-marked", test_preempted_time_is_marked);
    add_writer_test("/off-cpu/system-wide-switch-names-who-comes-back",
                    test_system_wide_switch_names_who_comes_back);
    add_writer_test("/off-cpu/previous-state-tells-why-a-thread-left",
                    test_previous_state_tells_why_a_thread_left);
    add_writer_test("/off-cpu/wake-up-splits-a-wait", test_wake_up_splits_a_wait);
    add_writer_test("/off-cpu/perfs-totals-replace-switches-and-have-no-time",
                    test_perfs_totals_replace_switches_and_have_no_time);
    add_writer_test("/off-cpu/raw-data-overrides-the-sample", test_raw_data_overrides_the_sample);
    add_writer_test("/off-cpu/known-threads-tell-the-order-of-measured-ids",
                    test_known_threads_tell_the_order_of_measured_ids);
    add_writer_test("/off-cpu/unknown-process-has-the-lower-id",
                    test_unknown_process_has_the_lower_id);
    add_writer_test("/off-cpu/measured-wait-ends-at-its-time", test_measured_wait_ends_at_its_time);
    add_writer_test("/off-cpu/switches-add-the-wait-that-perf-never-measured",
                    test_switches_add_the_wait_that_perf_never_measured);
    add_writer_test("/off-cpu/measured-stack-of-32-frames-is-truncated",
                    test_measured_stack_of_32_frames_is_truncated);
    add_writer_test("/off-cpu/other-bpf-output-leaves-switches-alone",
                    test_other_bpf_output_leaves_switches_alone);
    return g_test_run();
}
