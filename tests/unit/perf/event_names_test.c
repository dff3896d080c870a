/* What events are called, their units, and which one is the default. */
#include "decoder/model/events.h"
#include "tests/unit/support/decoding.h"

static void test_plain_name_drops_how_it_was_sampled(void) {
    static const char *const cases[][2] = {
        {"cpu-clock:u", "cpu-clock"},
        {"cycles:ppp", "cycles"},
        {"cycles:P:u", "cycles"},
        {"cpu-clock/freq=99/", "cpu-clock"},
        {"cycles/period=1000,call-graph=dwarf/u", "cycles"},
        {"cpu/event=0x3c,period=5/k", "cpu/event=0x3c/"},
        {"cpu_core/cycles:u/", "cpu_core/cycles/"},
        {"sched:sched_switch", "sched:sched_switch"},
        {"mem:0x1000:rw", "mem:0x1000:rw"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_text(event_plain_name(cases[i][0]), cases[i][1]);
}

static void write_events(Writer *w, const char *const *names, Words samples) {
    for (size_t i = 0; i < samples.count; i++)
        writer_add_event(w, (EventSpec){.name = names[i]});
    writer_start_app(w);
    for (w->event = 0; w->event < samples.count; w->event++)
        for (uint64_t left = samples.at[w->event]; left; left--)
            write_hit(w, APP);
}

static void test_colliding_names_stay_as_recorded(Writer *w) {
    write_events(w, (const char *[]){"cycles:u", "cycles:k", "branches:u"}, WORDS(1, 2, 3));
    assert_events(w, "cycles:u 1 1\ncycles:k 2 2\nbranches 3 3\n");
}

static void test_exact_repeats_are_numbered(Writer *w) {
    write_events(w, (const char *[]){"cycles:u", "cycles:u", "cycles:u"}, WORDS(1, 2, 3));
    assert_events(w, "cycles 1 1\ncycles.2 2 2\ncycles.3 3 3\n");
}

static void assert_default(Writer *w, Words samples, uint32_t expected) {
    writer_reset(w);
    write_events(w, (const char *[]){"page-faults", "cycles:u", "branches"}, samples);
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_cmpuint(decoded->profile->default_event, ==, expected);
}

static void test_default_is_cpu_time_or_else_the_busiest(Writer *w) {
    assert_default(w, WORDS(5, 1, 9), 1);
    assert_default(w, WORDS(5, 0, 9), 2);
    assert_default(w, WORDS(9, 0, 5), 0);
}

static void test_unnamed_events_are_named_from_their_attributes(Writer *w) {
    static const struct {
        EventSpec event;
        const char *name, *unit;
    } cases[] = {
        {{.flags = BIT(FLAG_EXCLUDE_KERNEL), .precision = 2}, "cycles:upp", "count"},
        {{.config = 1, .flags = BIT(FLAG_EXCLUDE_USER)}, "instructions:k", "count"},
        {{.type = PERF_TYPE_SOFTWARE, .config = 1}, "task-clock", "nanoseconds"},
        {{.type = PERF_TYPE_SOFTWARE, .config = 2}, "page-faults", "count"},
        {{.type = PERF_TYPE_HW_CACHE, .config = 0x10002}, "LLC-load-misses", "count"},
        {{.type = PERF_TYPE_RAW, .config = 0x1a8}, "r1a8", "count"},
        {{.type = PERF_TYPE_SOFTWARE, .name = "my-clock"}, "my-clock", "nanoseconds"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        writer_reset(w);
        writer_add_event(w, cases[i].event);
        write_hit(w, APP);
        g_autoptr(Decoded) decoded = decode_writer(w);
        const Event *event = &decoded->profile->events.at[0];
        g_assert_cmpstr(profile_text(decoded->profile, event->recorded_name), ==, cases[i].name);
        g_assert_cmpstr(profile_text(decoded->profile, event->unit), ==, cases[i].unit);
    }
}

static void test_dummy_event_only_carries_records(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "dummy:u", .type = PERF_TYPE_SOFTWARE, .config = 9});
    writer_add_event(w, (EventSpec){.name = "cycles"});
    writer_start_app(w);
    w->event = 1;
    write_hit(w, APP);
    assert_events(w, "cycles 1 1\n");
    assert_folded(w, "app;app+0 1\n");
}

static void test_tracepoint_is_named_by_piped_tracing_data(Writer *w) {
    g_auto(Bytes) data = bytes_new(w->big_endian);
    put_tracing_data(&data, "block",
                     (const char *[]){"name: block_plug\nID: 310\nformat:\n",
                                      "name: block_split\nID: 31\nformat:\n", NULL});
    w->layout = LAYOUT_PIPE;
    writer_add_event(w, (EventSpec){.type = PERF_TYPE_TRACEPOINT, .config = 31});
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u32(&body, data.data->len, 0);
    write_record(w, 66, 0, &body);
    write_attached(w, &data);
    write_hit(w, APP);
    assert_events(w, "block:block_split 1 1\n");
}

static void test_numbering_passes_over_taken_names(Writer *w) {
    write_events(w, (const char *[]){"a", "a.3", "a", "a", "a"}, WORDS(1, 2, 3, 4, 5));
    assert_events(w, "a 1 1\na.3 2 2\na.2 3 3\na.4 4 4\na.5 5 5\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/event-names/plain-name-drops-how-it-was-sampled",
                    test_plain_name_drops_how_it_was_sampled);
    add_writer_test("/event-names/colliding-names-stay-as-recorded",
                    test_colliding_names_stay_as_recorded);
    add_writer_test("/event-names/exact-repeats-are-numbered", test_exact_repeats_are_numbered);
    add_writer_test("/event-names/default-is-cpu-time-or-else-the-busiest",
                    test_default_is_cpu_time_or_else_the_busiest);
    add_writer_test("/event-names/unnamed-events-are-named-from-their-attributes",
                    test_unnamed_events_are_named_from_their_attributes);
    add_writer_test("/event-names/dummy-event-only-carries-records",
                    test_dummy_event_only_carries_records);
    add_writer_test("/event-names/tracepoint-is-named-by-piped-tracing-data",
                    test_tracepoint_is_named_by_piped_tracing_data);
    add_writer_test("/event-names/numbering-passes-over-taken-names",
                    test_numbering_passes_over_taken_names);
    return g_test_run();
}
