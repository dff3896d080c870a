/* JFR. Types have the names and fields that the JDK and async-profiler give them. */
#include "tests/unit/support/foreign.h"
#include "tests/unit/support/jfr_writer.h"

#define CONSTANT_TYPES                                                                             \
    "2 long\n3 boolean\n4 float\n5 java.lang.String\n"                                             \
    "6 jdk.types.Symbol string:5\n"                                                                \
    "7 java.lang.Class name:6*\n"                                                                  \
    "8 jdk.types.Method type:7* name:6* descriptor:6*\n"                                           \
    "9 jdk.types.FrameType description:5\n"                                                        \
    "10 jdk.types.StackFrame method:8* lineNumber:2 type:9*\n"                                     \
    "11 jdk.types.StackTrace truncated:3 frames:10[]\n"                                            \
    "12 java.lang.Thread osName:5 osThreadId:2 javaName:5 virtual:3\n"                             \
    "13 jdk.types.ThreadState name:5\n"
#define USUAL " startTime:2 eventThread:12* stackTrace:11*"
#define TYPES                                                                                      \
    CONSTANT_TYPES                                                                                 \
    "20 jdk.ExecutionSample startTime:2 sampledThread:12* stackTrace:11* state:13*\n"              \
    "21 jdk.ActiveSetting id:2 name:5 value:5\n"                                                   \
    "22 jdk.ActiveRecording name:5\n"                                                              \
    "23 jdk.ObjectAllocationInNewTLAB" USUAL " allocationSize:2 tlabSize:2\n"                      \
    "24 jdk.ObjectAllocationOutsideTLAB" USUAL " allocationSize:2\n"                               \
    "25 jdk.ObjectAllocationSample" USUAL " weight:2\n"                                            \
    "26 jdk.JavaMonitorEnter" USUAL " duration:2\n"                                                \
    "27 jdk.CPUTimeSample" USUAL " samplingPeriod:2\n"                                             \
    "28 profiler.WallClockSample" USUAL " samples:2 timeSpan:2\n"                                  \
    "29 profiler.Malloc" USUAL " address:2 size:2\n"                                               \
    "30 profiler.Free" USUAL " address:2\n"                                                        \
    "31 profiler.LiveObject" USUAL " allocationSize:2\n"                                           \
    "32 jdk.JVMInformation javaArguments:5 pid:2\n"                                                \
    "33 jdk.ThreadStart eventThread:12* parentThread:12*\n"                                        \
    "34 jdk.CPUTimeSamplesLost lostSamples:2\n"                                                    \
    "35 jdk.DataLoss ratio:36 amount:2\n36 double"

#define JAVA(CLASS, METHOD, LINE) CLASS "." METHOD "@[java](" CLASS ":" #LINE ")"
#define MAIN JAVA("a.App", "main", 3)
#define PARSE MAIN "+" JAVA("a.Text", "parse", 9)

static void put_method(JfrWriter *w, int key, const char *class_name, const char *name,
                       const char *descriptor) {
    jfr_put_constant(w, "8, %d, %d, %d, %d", key, key, 100 + key, 200 + key);
    jfr_put_constant(w, "7, %d, %d", key, key);
    jfr_put_constant(w, "6, %d, '%s", key, class_name);
    jfr_put_constant(w, "6, %d, '%s", 100 + key, name);
    jfr_put_constant(w, "6, %d, '%s", 200 + key, descriptor);
}

/* Thread 1 is "main". Stack 1 is MAIN, and stack 2 is PARSE. */
static void put_constants(JfrWriter *w) {
    jfr_put_constant(w, "12, 1, 'java, 77, 'main, 0");
    jfr_put_constant(w, "13, 0, 'STATE_DEFAULT");
    jfr_put_constant(w, "13, 1, 'STATE_SLEEPING");
    jfr_put_constant(w, "9, 0, 'JIT compiled");
    jfr_put_constant(w, "9, 1, 'Inlined");
    jfr_put_constant(w, "11, 1, 0, 1, 1, 3, 0");
    jfr_put_constant(w, "11, 2, 0, 2, 2, 9, 1, 1, 3, 0");
    put_method(w, 1, "a/App", "main", "()V");
    put_method(w, 2, "a/Text", "parse", "()V");
}

static JfrWriter new_chunk(void) {
    JfrWriter w = jfr_writer_new();
    jfr_put_metadata(&w, TYPES);
    put_constants(&w);
    return w;
}

/* `events` are separated by semicolons. */
static GString *append_events(GString *file, const char *events) {
    g_auto(JfrWriter) w = new_chunk();
    g_auto(GStrv) list = g_strsplit(events, ";", -1);
    for (char **event = list; *event; event++)
        jfr_put_event(&w, "%s", *event);
    return jfr_append_chunk(file, &w);
}

static GString *file_of(const char *events) {
    return append_events(g_string_new(NULL), events);
}

static Decoded *decode_file(GString *file) {
    Decoded *decoded = decode_bytes(file, (DecodeOptions){0});
    g_string_free(file, TRUE);
    g_assert_no_error(decoded->error);
    return decoded;
}

static char *read_chunk(const JfrWriter *w) {
    g_autoptr(GString) file = jfr_append_chunk(g_string_new(NULL), w);
    return reading_of(file);
}

static void assert_totals(const char *events, const char *expected) {
    g_autoptr(Decoded) decoded = decode_file(file_of(events));
    assert_text(events_text(decoded->profile), expected);
}

static const Event *event_named(const Decoded *decoded, const char *name) {
    uint32_t index = profile_find_event(decoded->profile, name);
    g_assert_cmpuint(index, !=, NO_INDEX);
    return &decoded->profile->events.at[index];
}

static void test_constants_and_settings_may_follow_the_samples(void) {
    g_auto(JfrWriter) w = jfr_writer_new();
    jfr_put_event(&w, "20, 1001, 1, 2, 0");
    jfr_put_event(&w, "20, 1002, 1, 2, 0");
    jfr_put_event(&w, "20, 1003, 1, 0, 0");
    jfr_put_event(&w, "21, 20, 'period, '20 ms");
    jfr_put_event(&w, "21, 26, 'period, '1 s");
    put_constants(&w);
    jfr_put_metadata(&w, TYPES);
    g_autoptr(GString) file = jfr_append_chunk(g_string_new(NULL), &w);
    assert_survives_transport(file, "jfr\ncpu/nanoseconds main;[unknown] 1 20000000\n"
                                    "cpu/nanoseconds main;" PARSE " 2 40000000\n");
}

static void test_fields_are_found_by_the_metadata(void) {
    g_auto(JfrWriter) w = jfr_writer_new();
    jfr_put_metadata(&w, CONSTANT_TYPES "40 Pair a:4 b:5\n"
                                        "300 jdk.ExecutionSample pairs:40[] stackTrace:11* "
                                        "contextId:2 sampledThread:12* startTime:2\n"
                                        "20 app.Order name:5");
    put_constants(&w);
    jfr_put_event(&w, "20, 'not a sample");
    jfr_put_event(&w, "300, 2, f, \"one, f, #4, 2, -1, 1, 1001");
    assert_text(read_chunk(&w), "jfr\nsamples/count main;" PARSE " 1 1\n");
}

static void test_chunks_have_their_own_constants_clocks_and_periods(void) {
    GString *file = file_of("21, 20, 'period, '20ms; 32, 'a.App --password=hunter2, 42;"
                            "20, 1005, 1, 1, 0; 26, 10, 1, 1, 2000");
    g_auto(JfrWriter) w = jfr_writer_new();
    w.start += 2000000000;
    w.ticks_per_second = 2000000000;
    jfr_put_metadata(&w, TYPES);
    jfr_put_constant(&w, "12, 1, 'java, 78, 'other, 0");
    jfr_put_constant(&w, "11, 1, 0, 1, 1, -1, 0");
    put_method(&w, 1, "b/Job", "run", "()V");
    jfr_put_event(&w, "21, 20, 'period, '10 ms");
    jfr_put_event(&w, "20, 1014, 1, 1, 0");
    g_autoptr(Decoded) decoded = decode_file(jfr_append_chunk(file, &w));
    const Profile *profile = decoded->profile;
    assert_text(samples_text(decoded), "cpu 77 1700000000000005000 main;a.App.main 20000000\n"
                                       "lock 77 1700000000001010000 main;a.App.main 2000000\n"
                                       "cpu 78 1700000002000000007 other;b.Job.run 10000000\n");
    g_assert_cmpuint(event_named(decoded, "jdk.ExecutionSample")->period, ==, 0);
    g_assert_cmpint(profile->wall_start, ==, JFR_START);
    g_assert_cmpint(profile->wall_end, ==, JFR_START + 3000000000);
    g_assert_cmpint(profile->threads.at[1].pid, ==, 42);
    g_assert_cmpstr(profile_text(profile, profile->command), ==, "java a.App --password=***");
    g_assert_cmpuint(profile->warnings.count, ==, 0);
}

static void test_threads_in_every_encoding(void) {
    g_auto(JfrWriter) w = new_chunk();
    jfr_put_constant(&w, "5, 9, 'pooled");
    static const char *const threads[] = {
        "'os, 2, \"wide 😀, 0", "'os, 3, ^wörker, 0",
        "'os, 4, #9, 0",       "'GC, 5, 0, 0",
        "0, 0, 1, 1",          "'os, 6, 'surrogates \xed\xa0\xbd\xed\xba\x80 한 in UTF-8, 0"};
    for (int i = 0; i < (int)G_N_ELEMENTS(threads); i++) {
        jfr_put_constant(&w, "12, %d, %s", 2 + i, threads[i]);
        jfr_put_event(&w, "20, 1001, %d, 1, 0", 2 + i);
    }
    g_autoptr(Decoded) decoded = decode_file(jfr_append_chunk(g_string_new(NULL), &w));
    assert_text(folded_text(decoded->profile, NULL),
                "GC;a.App.main 1\n[virtual];a.App.main 1\npooled;a.App.main 1\n"
                "surrogates 🚀 한 in UTF-8;a.App.main 1\n"
                "wide 😀;a.App.main 1\nwörker;a.App.main 1\n");
}

static void test_hidden_classes_have_one_name_in_every_run(void) {
    static const char *const classes[] = {"a/App$$Lambda$14+0x0000000800c03000/1283928880",
                                          "a/App$$Lambda$7.0x0000000840066840",
                                          "a/App$$Lambda/0x00007f8177090218",
                                          "a.App$$Lambda$3/918221580",
                                          "java/lang/invoke/LambdaForm$MH+0x0000000800c01000.99",
                                          "a/v2/App$1"};
    g_auto(JfrWriter) w = new_chunk();
    for (int i = 0; i < (int)G_N_ELEMENTS(classes); i++) {
        put_method(&w, 10 + i, classes[i], "run", "()V");
        jfr_put_constant(&w, "11, %d, 0, 1, %d, 0, 0", 10 + i, 10 + i);
        jfr_put_event(&w, "20, 1001, 1, %d, 0", 10 + i);
    }
    g_autoptr(Decoded) decoded = decode_file(jfr_append_chunk(g_string_new(NULL), &w));
    assert_text(folded_text(decoded->profile, NULL),
                "main;a.App$$Lambda.run 4\nmain;a.v2.App$1.run 1\n"
                "main;java.lang.invoke.LambdaForm$MH.run 1\n");
}

static void test_native_and_kernel_frames(void) {
    g_auto(JfrWriter) w = new_chunk();
    put_method(&w, 3, "libc.so.6", "write", "()L;");
    put_method(&w, 4, "", "/lib/libc.so.6", "()L;");
    put_method(&w, 5, "", "vfs_write", "(Lk;)L;");
    jfr_put_constant(&w, "11, 3, 0, 4, 5, 0, 0, 4, 0, 0, 3, 0, 0, 1, 3, 0");
    jfr_put_event(&w, "20, 1001, 1, 3, 0");
    assert_text(read_chunk(&w), "jfr\nsamples/count main;" MAIN ";write@libc.so.6;"
                                "[libc.so.6]@libc.so.6;vfs_write@[kernel] 1 1\n");
}

static void test_truncated_stacks(void) {
    g_auto(JfrWriter) w = new_chunk();
    jfr_put_constant(&w, "11, 3, 1, 1, 1, 3, 1");
    jfr_put_event(&w, "20, 1001, 1, 3, 0");
    assert_text(read_chunk(&w), "jfr\nsamples/count main;[truncated];" MAIN " 1 1\n");
    g_autoptr(Decoded) marked = decode_file(jfr_append_chunk(g_string_new(NULL), &w));
    assert_warns(marked, "cut-stacks", "FlightRecorderOptions:stackdepth");

    g_autoptr(Decoded) at_limit =
        decode_file(file_of("21, 22, 'jstackdepth, '2; 20, 1001, 1, 1, 0; 20, 1001, 1, 2, 0"));
    assert_warns(at_limit, "cut-stacks", "50% of samples");
}

#define TWO_STATES "; 20, 1001, 1, 1, 0; 20, 1002, 1, 1, 1"

static void test_async_profiler_says_what_it_sampled(void) {
    assert_totals("21, 22, 'event, 'cpu; 21, 20, 'interval, '0" TWO_STATES, "cpu 2 20000000\n");
    assert_totals("21, 22, 'event, 'itimer; 21, 20, 'interval, '7" TWO_STATES, "cpu 2 14\n");
    assert_totals("21, 22, 'event, 'wall; 21, 20, 'interval, '0" TWO_STATES, "wall 2 100000000\n");
    assert_totals("21, 22, 'event, 'cpu; 21, 20, 'interval, '7; 21, 20, 'wall, '9" TWO_STATES,
                  "cpu 1 7\nwall 1 9\n");
    assert_totals("21, 22, 'event, 0; 21, 20, 'wall, '9" TWO_STATES, "wall 2 18\n");
    assert_totals("21, 22, 'event, 'cycles; 21, 20, 'interval, '500" TWO_STATES, "cycles 2 1000\n");
    assert_totals("21, 22, 'event, 'cycles; 21, 20, 'interval, '0" TWO_STATES,
                  "cycles_samples 2 2\n");
}

static void test_wall_clock_batches_are_spread_over_time(void) {
    g_autoptr(Decoded) decoded =
        decode_file(file_of("21, 20, 'wall, '5000; 28, 1001, 1, 1, 2, 0; 28, 1100, 1, 1, 3, 14"));
    assert_text(samples_text(decoded), "wall 77 1700000000000001000 main;a.App.main 5000\n"
                                       "wall 77 1700000000000006000 main;a.App.main 5000\n"
                                       "wall 77 1700000000000100000 main;a.App.main 5000\n"
                                       "wall 77 1700000000000107000 main;a.App.main 5000\n"
                                       "wall 77 1700000000000114000 main;a.App.main 5000\n");
    g_assert_cmpuint(event_named(decoded, "profiler.WallClockSample")->period, ==, 5000);
    g_autoptr(GString) endless = file_of("21, 20, 'wall, '5000; 28, 1001, 1, 1, 4000000000, 0");
    assert_refused(endless, ERROR_MALFORMED, "is damaged");
}

static void test_cpu_time_samples_are_the_cpu_event(void) {
    g_autoptr(Decoded) decoded = decode_file(
        file_of("21, 20, 'period, '20 ms" TWO_STATES "; 27, 1001, 1, 1, 4000; 34, 3; 34, 4"));
    assert_text(events_text(decoded->profile), "execution 2 40000000\ncpu 1 4000000\n");
    g_assert_cmpuint(decoded->profile->default_event, ==, 1);
    assert_warns(decoded, "lost-samples", "dropped 7 samples");
}

static void test_lost_bytes_are_added_up(void) {
    g_autoptr(Decoded) decoded =
        decode_file(file_of("27, 1001, 1, 1, 4000; 35, f, f, 100; 35, f, f, 28"));
    assert_warns(decoded, "lost-samples", "dropped 128 bytes");
}

static void test_no_allocation_counts_twice(void) {
    assert_totals("25, 1001, 1, 1, 900", "alloc_space 1 900\n");
    assert_totals("25, 1001, 1, 1, 900; 23, 1001, 1, 1, 16, 600; 24, 1002, 1, 1, 400",
                  "alloc_sampled 1 900\nalloc_space 2 1000\nalloc_in_new_tlab 1 600\n"
                  "alloc_outside_tlab 1 400\n");
    g_autoptr(Decoded) decoded =
        decode_file(append_events(file_of("23, 1001, 1, 1, 16, 600"), "24, 1002, 1, 1, 400"));
    assert_text(events_text(decoded->profile), "alloc_space 2 1000\n");
    event_named(decoded, "jdk.ObjectAllocationInNewTLAB+jdk.ObjectAllocationOutsideTLAB");
}

static void test_a_sample_weighs_at_least_its_interval(void) {
    assert_totals("21, 23, 'alloc, '1000; 23, 1001, 1, 1, 16, 600; 23, 1001, 1, 1, 16, 1500;"
                  "21, 26, 'lock, '10000; 26, 1001, 1, 1, 2; 26, 1001, 1, 1, 30",
                  "alloc_space 2 2500\nlock 2 40000\n");
}

static void test_allocations_from_before_the_recording_do_not_count(void) {
#define ALLOCATIONS "25, 1003, 1, 1, 70; 25, 1001, 1, 1, 9000; 25, 1002, 1, 1, 50"
    assert_totals(ALLOCATIONS, "alloc_space 3 190\n");
    assert_totals(ALLOCATIONS "; 33, 1, 2", "alloc_space 3 9120\n");
    assert_totals(ALLOCATIONS "; 33, 1, 0", "alloc_space 3 190\n"); /* as for the main thread */
}

static void test_allocations_without_a_stack(void) {
    g_autoptr(Decoded) decoded = decode_file(file_of("24, 1001, 1, 0, 5; 24, 1001, 1, 1, 7"));
    assert_text(events_text(decoded->profile), "alloc_space 1 7\n");
    assert_warns(decoded, "no-call-stacks", "50% of allocation samples");
}

static void test_native_memory_in_use(void) {
    assert_totals("29, 1001, 1, 1, 0x10, 5", "native_alloc_space 1 5\n");
    /* 0x10 is freed and used again, 0x20 is freed by the next chunk, and 0x30 came before. */
    GString *file =
        file_of("29, 1003, 1, 1, 0x10, 7; 29, 1001, 1, 1, 0x10, 5;"
                "30, 1002, 1, 0, 0x10; 29, 1004, 1, 1, 0x20, 100; 30, 1004, 1, 0, 0x30");
    g_autoptr(Decoded) decoded = decode_file(append_events(file, "30, 1005, 1, 0, 0x20"));
    assert_text(events_text(decoded->profile),
                "native_alloc_space 3 112\nnative_inuse_space 1 7\n");
    g_assert_true(event_named(decoded, "native_inuse_space")->is_level);
}

static void test_only_the_last_list_of_live_objects_counts(void) {
    GString *file = file_of("21, 23, 'alloc, '100; 31, 1001, 1, 1, 5000");
    append_events(file, "31, 1001, 1, 1, 16; 31, 1002, 1, 1, 300");
    g_autoptr(Decoded) decoded = decode_file(append_events(file, "26, 1001, 1, 1, 1"));
    assert_text(events_text(decoded->profile), "inuse_space 2 400\nlock 1 1000\n");
    g_assert_true(event_named(decoded, "inuse_space")->is_level);
}

/* Wherever the second chunk is cut, its sample is either whole or absent. */
static void test_cut_anywhere(void) {
    g_autoptr(GString) file = file_of("20, 1001, 1, 1, 0");
    size_t first_size = file->len;
    g_auto(JfrWriter) w = jfr_writer_new();
    jfr_put_metadata(&w, TYPES);
    jfr_put_event(&w, "20, 1001, 1, 2, 0");
    put_constants(&w);
    jfr_put_event(&w, "22, 'the end");
    jfr_append_chunk(file, &w);
    unsigned whole = 0;
    for (size_t size = file->len - 1; size > first_size; size -= MIN(5, size - first_size)) {
        g_autoptr(Decoded) decoded =
            decode_bytes(g_string_truncate(file, size), (DecodeOptions){0});
        assert_warns(decoded, "truncated", "is cut short");
        bool has_both = profile_sample_count(decoded->profile) == 2;
        whole += has_both;
        assert_text(reading_of(file), has_both ? "jfr\nsamples/count main;" MAIN " 1 1\n"
                                                 "samples/count main;" PARSE " 1 1\n"
                                               : "jfr\nsamples/count main;" MAIN " 1 1\n");
    }
    g_assert_cmpuint(whole, >, 0);
    assert_refused(g_string_truncate(file, 100), ERROR_MALFORMED, "at byte 0 is cut short");
}

static void test_still_being_written(void) {
    g_auto(JfrWriter) w = new_chunk();
    jfr_put_event(&w, "20, 1001, 1, 1, 0");
    w.is_open = true;
    GString *file = jfr_append_chunk(g_string_new(NULL), &w);
    g_autoptr(Decoded) flushed = decode_file(g_string_append(file, "events since the flush"));
    assert_warns(flushed, "truncated", "at byte 0 is still being written");

    /* async-profiler has a header without offsets until the chunk ends. */
    Bytes unfinished = {file_of("20, 1001, 1, 1, 0"), true};
    set_number(&unfinished, 8, 8, 1 << 30);
    set_number(&unfinished, 16, 8, 0);
    assert_refused(unfinished.data, ERROR_MALFORMED, "still being written");
    bytes_clear(&unfinished);
}

static void test_chunks_after_a_damaged_one_are_read(void) {
    g_auto(JfrWriter) w = jfr_writer_new();
    jfr_put_event(&w, "20, 1001, 1, 1, 0");
    GString *file = jfr_append_chunk(g_string_new(NULL), &w);
    g_autoptr(Decoded) decoded = decode_file(append_events(file, "20, 1001, 1, 1, 0"));
    assert_warns(decoded, "truncated", "at byte 0 is damaged; 1 samples are kept");
}

static void test_refusals(void) {
    g_auto(Bytes) file = {file_of("22, 'no samples"), true};
    assert_refused(file.data, ERROR_NO_SAMPLES, "holds no samples");
    set_number(&file, 8, 8, UINT64_C(1) << 40);
    assert_refused(file.data, ERROR_TOO_LARGE, "larger than 1024 MiB");
    set_number(&file, 4, 4, 9);
    assert_refused(file.data, ERROR_UNKNOWN_FORMAT, "version 0.9");
}

static void test_types_without_an_end_are_damage(void) {
    static const char *const types[] = {"40 Empty", "40 Endless next:40"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_auto(JfrWriter) w = jfr_writer_new();
        g_autofree char *all = g_strconcat(types[i], "\n20 jdk.ExecutionSample list:40[]", NULL);
        jfr_put_metadata(&w, all);
        jfr_put_event(&w, "20, -1");
        g_autoptr(GString) file = jfr_append_chunk(g_string_new(NULL), &w);
        assert_refused(file, ERROR_MALFORMED, "is damaged");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jfr/constants-and-settings-may-follow-the-samples",
                    test_constants_and_settings_may_follow_the_samples);
    g_test_add_func("/jfr/fields-are-found-by-the-metadata", test_fields_are_found_by_the_metadata);
    g_test_add_func("/jfr/chunks-have-their-own-constants-clocks-and-periods",
                    test_chunks_have_their_own_constants_clocks_and_periods);
    g_test_add_func("/jfr/threads-in-every-encoding", test_threads_in_every_encoding);
    g_test_add_func("/jfr/hidden-classes-have-one-name-in-every-run",
                    test_hidden_classes_have_one_name_in_every_run);
    g_test_add_func("/jfr/native-and-kernel-frames", test_native_and_kernel_frames);
    g_test_add_func("/jfr/truncated-stacks", test_truncated_stacks);
    g_test_add_func("/jfr/async-profiler-says-what-it-sampled",
                    test_async_profiler_says_what_it_sampled);
    g_test_add_func("/jfr/wall-clock-batches-are-spread-over-time",
                    test_wall_clock_batches_are_spread_over_time);
    g_test_add_func("/jfr/cpu-time-samples-are-the-cpu-event",
                    test_cpu_time_samples_are_the_cpu_event);
    g_test_add_func("/jfr/lost-bytes-are-added-up", test_lost_bytes_are_added_up);
    g_test_add_func("/jfr/no-allocation-counts-twice", test_no_allocation_counts_twice);
    g_test_add_func("/jfr/a-sample-weighs-at-least-its-interval",
                    test_a_sample_weighs_at_least_its_interval);
    g_test_add_func("/jfr/allocations-from-before-the-recording-do-not-count",
                    test_allocations_from_before_the_recording_do_not_count);
    g_test_add_func("/jfr/allocations-without-a-stack", test_allocations_without_a_stack);
    g_test_add_func("/jfr/native-memory-in-use", test_native_memory_in_use);
    g_test_add_func("/jfr/only-the-last-list-of-live-objects-counts",
                    test_only_the_last_list_of_live_objects_counts);
    g_test_add_func("/jfr/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/jfr/still-being-written", test_still_being_written);
    g_test_add_func("/jfr/chunks-after-a-damaged-one-are-read",
                    test_chunks_after_a_damaged_one_are_read);
    g_test_add_func("/jfr/refusals", test_refusals);
    g_test_add_func("/jfr/types-without-an-end-are-damage", test_types_without_an_end_are_damage);
    return g_test_run();
}
