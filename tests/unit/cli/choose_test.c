#include "server/cli/record/choose.h"

typedef struct {
    const char *words, *advice;
} Case;

static void test_advice_is_enough_for_the_target(const void *data) {
    const Case *self = data;
    if (g_test_subprocess()) {
        g_setenv("PATH", "/nonexistent", TRUE); /* so that no perf is tried */
        g_auto(GStrv) words = g_strsplit(self->words, " ", -1);
        g_strfreev(choose_options(given_read(words), (Capabilities){0}, CALL_GRAPH_DWARF, false));
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr(self->advice);
}

int main(int argc, char **argv) {
    static const Case process = {"-p 1", "*perf_event_paranoid=1*"},
                      machine = {"-a", "*perf_event_paranoid=0*"};
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/choose/advice-for-a-process", &process,
                         test_advice_is_enough_for_the_target);
    g_test_add_data_func("/choose/advice-for-the-machine", &machine,
                         test_advice_is_enough_for_the_target);
    return g_test_run();
}
