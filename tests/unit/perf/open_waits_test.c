/* Waits that reach past the start or the end of a recording. */
#include "tests/unit/support/decoding.h"

enum {
    THREAD_MAP = 73,
    CPU_MAP = 74,
    FEATURE_NRCPUS = 7,
    FLAG_CONTEXT_SWITCH = 26,
    FLAG_WRITE_BACKWARD = 27,
    OTHER = APP_PID + 1,
    CLOCK_EVENT = 0,
    SWITCH_EVENT = 1,
};

/* As `perf record -p` starts: a process of two threads, "app" and "io", described without times. */
static void attach(Writer *w, Words thread_map) {
    writer_add_event(w, (EventSpec){.name = "cpu-clock",
                                    .type = PERF_TYPE_SOFTWARE,
                                    .period = 1,
                                    .flags = BIT(FLAG_CONTEXT_SWITCH) | BIT(FLAG_USE_CLOCK),
                                    .clock = CLOCK_MONOTONIC});
    writer_add_event(w, (EventSpec){.name = "context-switches",
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                    .period = 1});
    write_words(w, THREAD_MAP, 0, thread_map);
    w->time = 0;
    write_comm(w, "app");
    write_map(w, (MapSpec){.path = "/bin/app", .start = APP, .size = 0x10000});
    w->tid = OTHER;
    write_comm(w, "io");
}

#define BOTH_THREADS WORDS(2, APP_PID, 0, 0, OTHER, 0, 0)
#define WHOLE_SYSTEM WORDS(1, UINT64_MAX, 0, 0)

static Writer *at(Writer *w, uint64_t time, uint32_t tid) {
    w->time = time;
    w->tid = tid;
    w->event = CLOCK_EVENT;
    return w;
}

static void block(Writer *w, uint64_t ip) {
    uint64_t time = w->time;
    w->event = SWITCH_EVENT;
    write_sample(w, (SampleSpec){.ip = ip, .chain = WORDS(PERF_CONTEXT_USER, ip)});
    write_words(at(w, time, w->tid), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, (Words){0});
}

static void resume(Writer *w) {
    write_words(w, PERF_RECORD_SWITCH, 0, (Words){0});
}

static void end_thread(Writer *w) {
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u32(&body, w->pid, 1, w->tid, 1);
    put_u64(&body, w->time);
    write_record(w, PERF_RECORD_EXIT, 0, &body);
}

static Decoded *decode_noted(const Writer *w, uint64_t start, uint64_t end) {
    g_auto(Bytes) file = writer_finish(w);
    file.big_endian = false;
    put_u64(&file, start, end);
    put_data(&file, "stackyard span 1", 16);
    return decode_bytes(file.data, (DecodeOptions){0});
}

/* `doubt` is a part of the warning, or NULL if there must be none. */
static void assert_outcome(const Decoded *decoded, const char *waits, const char *doubt) {
    g_assert_no_error(decoded->error);
    if (profile_find_event(decoded->profile, "off-cpu") == NO_INDEX)
        g_assert_cmpstr("", ==, waits);
    else
        assert_text(folded_text(decoded->profile, "off-cpu"), waits);
    if (doubt)
        assert_warns(decoded, "incomplete-waits", doubt);
    else
        assert_text(warning_text(decoded->profile, "incomplete-waits"), NULL);
}

static void assert_waits(const Writer *w, const char *waits, const char *doubt) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_outcome(decoded, waits, doubt);
}

static void test_wait_lasts_while_another_thread_runs(Writer *w) {
    attach(w, BOTH_THREADS);
    block(at(w, 1000, OTHER), APP + 1);
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "io;app+1 5000\n", NULL);
}

static void deadlock(Writer *w) {
    attach(w, BOTH_THREADS);
    block(at(w, 1000, OTHER), APP + 1);
    block(at(w, 1500, APP_PID), APP + 2);
}

static void test_deadlock_shows_every_thread_and_says_the_end_is_unknown(Writer *w) {
    deadlock(w);
    assert_waits(w, "app;app+2 1\nio;app+1 500\n", "2 threads (app 100, io 101) had not come back");
}

static void test_note_gives_the_end(Writer *w) {
    deadlock(w);
    g_autoptr(Decoded) decoded = decode_noted(w, 1000, 9000);
    assert_outcome(decoded, "app;app+2 7500\nio;app+1 8000\n", NULL);
    g_assert_cmpuint(decoded->profile->last_time - decoded->profile->first_time, ==, 8000);
}

static void test_note_on_another_clock_is_ignored(Writer *w) {
    deadlock(w);
    w->events[CLOCK_EVENT].clock = CLOCK_BOOTTIME;
    g_autoptr(Decoded) decoded = decode_noted(w, 1000, 9000);
    assert_outcome(decoded, "app;app+2 1\nio;app+1 500\n", "had not come back");
}

static void test_exited_thread_does_not_wait(Writer *w) {
    attach(w, WHOLE_SYSTEM);
    end_thread(at(w, 900, OTHER));
    block(at(w, 1000, OTHER), APP + 1);
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "", NULL);
}

static void test_exec_ends_the_other_threads(Writer *w) {
    attach(w, WHOLE_SYSTEM);
    block(at(w, 1000, OTHER), APP + 1);
    write_exec(at(w, 2000, APP_PID), "next");
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "", NULL);
}

static void test_sample_in_user_mode_shows_a_lost_switch(Writer *w) {
    attach(w, BOTH_THREADS);
    block(at(w, 1000, OTHER), APP + 1);
    write_hit(at(w, 2000, OTHER), APP);
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "", NULL);
}

static void test_switch_samples_alone_make_no_wait(Writer *w) {
    attach(w, BOTH_THREADS);
    at(w, 1000, OTHER)->event = SWITCH_EVENT;
    write_hit(w, APP + 1);
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "", NULL);
}

static void closed_and_open_wait(Writer *w) {
    attach(w, BOTH_THREADS);
    block(at(w, 1000, OTHER), APP + 1);
    resume(at(w, 1100, OTHER));
    block(at(w, 2000, OTHER), APP + 2);
    write_hit(at(w, 6000, APP_PID), APP);
}

/* CPUs 0 and 1, in each of the record's three forms. */
static void write_cpu_map(Writer *w, unsigned kind) {
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u16(&body, kind);
    if (kind == 0) {
        put_u16(&body, 2, 0, 1);
    } else if (kind == 1) {
        put_u16(&body, 1, 8, 0, 0);
        put_u64(&body, 3);
    } else {
        put_u16(&body, 0, 0, 1);
    }
    put_padding(&body, 8);
    write_record(w, CPU_MAP, 0, &body);
}

static void test_thread_may_run_on_an_unrecorded_cpu(Writer *w) {
    for (unsigned kind = 0; kind < 3; kind++) {
        for (unsigned online = 2; online <= 3; online++) {
            writer_reset(w);
            closed_and_open_wait(w);
            write_cpu_map(w, kind);
            put_u32(writer_feature(w, FEATURE_NRCPUS), 4, online);
            if (online == 2)
                assert_waits(w, "io;app+1 100\nio;app+2 4000\n", NULL);
            else
                assert_waits(w, "io;app+1 100\n", "2 of 3 CPUs");
        }
    }
}

static void test_overwritten_records_prove_nothing(Writer *w) {
    closed_and_open_wait(w);
    w->events[CLOCK_EVENT].flags |= BIT(FLAG_WRITE_BACKWARD);
    assert_waits(w, "io;app+1 100\n", "--overwrite");
}

static void test_first_wait_counts_from_the_start(Writer *w) {
    attach(w, BOTH_THREADS);
    write_hit(at(w, 1000, APP_PID), APP);
    resume(at(w, 4000, OTHER));
    write_hit(at(w, 6000, APP_PID), APP);
    assert_waits(w, "io;[no stack] 3000\n", NULL);
    g_autoptr(Decoded) decoded = decode_noted(w, 400, 6000);
    assert_outcome(decoded, "io;[no stack] 3600\n", NULL);
}

static void test_new_thread_did_not_wait_from_the_start(Writer *w) {
    attach(w, WHOLE_SYSTEM);
    write_hit(at(w, 1000, APP_PID), APP);
    write_fork(at(w, 3000, APP_PID), APP_PID, 102);
    resume(at(w, 4000, 102));
    assert_waits(w, "", NULL);
}

static void one_thread_never_runs(Writer *w) {
    attach(w, BOTH_THREADS);
    write_hit(at(w, 1000, APP_PID), APP);
    write_hit(at(w, 6000, APP_PID), APP);
}

static void test_thread_that_never_runs_waits_throughout(Writer *w) {
    one_thread_never_runs(w);
    assert_waits(w, "io;[no stack] 5000\n", NULL);
    w->events[CLOCK_EVENT].flags = 0; /* no switches were asked for */
    assert_waits(w, "", NULL);
}

static void test_silent_thread_may_have_run_unsampled(Writer *w) {
    one_thread_never_runs(w);
    w->events[CLOCK_EVENT].config = PERF_COUNT_SW_PAGE_FAULTS;
    assert_waits(w, "", "1 thread (io 101) left no record");
}

static void test_silent_thread_may_have_exited_as_others_do(Writer *w) {
    one_thread_never_runs(w);
    write_fork(at(w, 7000, APP_PID), APP_PID, 102);
    end_thread(w);
    assert_waits(w, "", "1 thread (io 101) left no record");
}

static void test_process_that_was_deadlocked_before(Writer *w) {
    attach(w, BOTH_THREADS);
    assert_writer_refused(w, ERROR_NO_SAMPLES, "its threads never ran");
    g_autoptr(Decoded) decoded = decode_noted(w, 1000, 9000);
    assert_outcome(decoded, "app;[no stack] 8000\nio;[no stack] 8000\n", NULL);
    assert_warns(decoded, "no-call-stacks", "(app 100, io 101) began to wait before");
    g_assert_cmpuint(decoded->profile->warnings.count, ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/open-waits/wait-lasts-while-another-thread-runs",
                    test_wait_lasts_while_another_thread_runs);
    add_writer_test("/open-waits/deadlock-shows-every-thread-and-says-the-end-is-unknown",
                    test_deadlock_shows_every_thread_and_says_the_end_is_unknown);
    add_writer_test("/open-waits/note-gives-the-end", test_note_gives_the_end);
    add_writer_test("/open-waits/note-on-another-clock-is-ignored",
                    test_note_on_another_clock_is_ignored);
    add_writer_test("/open-waits/exited-thread-does-not-wait", test_exited_thread_does_not_wait);
    add_writer_test("/open-waits/exec-ends-the-other-threads", test_exec_ends_the_other_threads);
    add_writer_test("/open-waits/sample-in-user-mode-shows-a-lost-switch",
                    test_sample_in_user_mode_shows_a_lost_switch);
    add_writer_test("/open-waits/switch-samples-alone-make-no-wait",
                    test_switch_samples_alone_make_no_wait);
    add_writer_test("/open-waits/thread-may-run-on-an-unrecorded-cpu",
                    test_thread_may_run_on_an_unrecorded_cpu);
    add_writer_test("/open-waits/overwritten-records-prove-nothing",
                    test_overwritten_records_prove_nothing);
    add_writer_test("/open-waits/first-wait-counts-from-the-start",
                    test_first_wait_counts_from_the_start);
    add_writer_test("/open-waits/new-thread-did-not-wait-from-the-start",
                    test_new_thread_did_not_wait_from_the_start);
    add_writer_test("/open-waits/thread-that-never-runs-waits-throughout",
                    test_thread_that_never_runs_waits_throughout);
    add_writer_test("/open-waits/silent-thread-may-have-run-unsampled",
                    test_silent_thread_may_have_run_unsampled);
    add_writer_test("/open-waits/silent-thread-may-have-exited-as-others-do",
                    test_silent_thread_may_have_exited_as_others_do);
    add_writer_test("/open-waits/process-that-was-deadlocked-before",
                    test_process_that_was_deadlocked_before);
    return g_test_run();
}
