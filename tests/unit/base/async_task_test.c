/* An errand runs once, on whichever thread comes first. The helper that the later tests start
 * stays, so their order matters. */
#include "decoder/base/async_task.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    AsyncTask errand;
    unsigned runs;
    pthread_t thread;
    sem_t began, may_end;
} Probe;

static void note_run(void *context) {
    Probe *probe = context;
    probe->thread = pthread_self();
    sem_post(&probe->began);
    sem_wait(&probe->may_end);
    probe->runs++;
}

static void offer(Probe *probe, bool held_up) {
    *probe = (Probe){{note_run, probe}};
    sem_init(&probe->began, 0, 0);
    sem_init(&probe->may_end, 0, !held_up);
    async_task_offer(&probe->errand);
}

static bool ran_here(const Probe *probe) {
    return pthread_equal(probe->thread, pthread_self());
}

static void test_without_helpers_it_runs_when_needed(void) {
    async_tasks_start_threads(1);
    Probe probes[3];
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
        offer(&probes[i], false);
    async_task_withdraw(&probes[1].errand);
    for (int twice = 0; twice < 2; twice++)
        for (size_t i = G_N_ELEMENTS(probes); i-- > 0;)
            async_task_finish(&probes[i].errand);
    g_assert_cmpuint(probes[0].runs, ==, 1);
    g_assert_cmpuint(probes[1].runs, ==, 0);
    g_assert_cmpuint(probes[2].runs, ==, 1);
    g_assert_true(ran_here(&probes[0]));
}

static void test_one_that_has_begun_is_awaited(void) {
    async_tasks_start_threads(2);
    for (int withdraws = 0; withdraws < 2; withdraws++) {
        Probe probe;
        offer(&probe, true);
        sem_wait(&probe.began);
        sem_post(&probe.may_end);
        (withdraws ? async_task_withdraw : async_task_finish)(&probe.errand);
        g_assert_cmpuint(probe.runs, ==, 1);
        g_assert_false(ran_here(&probe));
    }
}

static void test_busy_helper_holds_nobody_up(void) {
    async_tasks_start_threads(2);
    Probe slow, urgent;
    offer(&slow, true);
    sem_wait(&slow.began);
    offer(&urgent, false);
    async_task_finish(&urgent.errand);
    g_assert_cmpuint(urgent.runs, ==, 1);
    g_assert_true(ran_here(&urgent));
    sem_post(&slow.may_end);
    async_task_finish(&slow.errand);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/errand/without-helpers-it-runs-when-needed",
                    test_without_helpers_it_runs_when_needed);
    g_test_add_func("/errand/one-that-has-begun-is-awaited", test_one_that_has_begun_is_awaited);
    g_test_add_func("/errand/busy-helper-holds-nobody-up", test_busy_helper_holds_nobody_up);
    return g_test_run();
}
