/* What the events of a pushed file are called, and whether they are flows or levels. */
#include "tests/unit/support/pushing.h"

#define FILE_PUSH "{'protocol':'file'}"

static void assert_events_become(PprofShape shape, const char *expected) {
    g_autoptr(GString) profile = pprof_shaped(shape);
    g_autoptr(Pushed) pushed = decode_pushed(FILE_PUSH, profile);
    g_assert_no_error(pushed->error);
    g_assert_cmpstr(strchr(pushed->text->str, '\n') + 1, ==, expected);
}

static void test_counts_give_way_to_time(void) {
    assert_events_become((PprofShape){"samples/count wall/nanoseconds cpu/nanoseconds", 5},
                         "wall nanoseconds flow 5 5\ncpu nanoseconds flow 5 5\n");
    assert_events_become((PprofShape){"samples/count", 5, "cpu/nanoseconds", 1000},
                         "cpu nanoseconds flow 5 5000\n");
    assert_events_become((PprofShape){"samples/count", 5, "cycles/count", 1000},
                         "samples count flow 5 5\n");
}

static void test_names_and_units_are_common(void) {
    assert_events_become((PprofShape){"cpu-clock/microseconds task-clock/seconds", 5},
                         "cpu nanoseconds flow 1 5000\ntask-clock nanoseconds flow 1 5000000000\n");
    assert_events_become((PprofShape){"goroutines/count off_cpu/nanoseconds", 5},
                         "goroutine count level 1 5\noff-cpu nanoseconds flow 1 5\n");
}

static void test_snapshot_counts_from_the_start_and_a_difference_has_no_level(void) {
    PprofShape heap = {"alloc_space/bytes inuse_space/bytes", 5};
    assert_events_become(heap,
                         "alloc_space_cumulative bytes level 1 5\ninuse_space bytes level 1 5\n");
    heap.duration = 1000000000;
    assert_events_become(heap, "alloc_space bytes flow 1 5\n");
}

static void test_idle_profile_keeps_its_events(void) {
    assert_events_become((PprofShape){"samples/count cpu/nanoseconds"},
                         "cpu nanoseconds flow 0 0\n");
    assert_events_become((PprofShape){"inuse_space/bytes"}, "inuse_space bytes level 0 0\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slice-events/counts", test_counts_give_way_to_time);
    g_test_add_func("/slice-events/names", test_names_and_units_are_common);
    g_test_add_func("/slice-events/cumulative",
                    test_snapshot_counts_from_the_start_and_a_difference_has_no_level);
    g_test_add_func("/slice-events/idle", test_idle_profile_keeps_its_events);
    return g_test_run();
}
