/* A task runs once, on whichever thread comes first. The thread that the later tests start
 * stays, so their order matters. */
#include "decoder/base/async_task.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    AsyncTask task;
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

static void submit(Probe *probe, bool held_up) {
    *probe = (Probe){async_task_make(note_run, probe)};
    sem_init(&probe->began, 0, 0);
    sem_init(&probe->may_end, 0, !held_up);
    async_task_submit(&probe->task);
}

static bool ran_here(const Probe *probe) {
    return pthread_equal(probe->thread, pthread_self());
}

static void test_without_threads_it_runs_when_needed(void) {
    async_tasks_start_threads(1);
    Probe probes[3];
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
        submit(&probes[i], false);
    async_task_cancel(&probes[1].task);
    for (int twice = 0; twice < 2; twice++)
        for (size_t i = G_N_ELEMENTS(probes); i-- > 0;)
            async_task_finish(&probes[i].task);
    g_assert_cmpuint(probes[0].runs, ==, 1);
    g_assert_cmpuint(probes[1].runs, ==, 0);
    g_assert_cmpuint(probes[2].runs, ==, 1);
    g_assert_true(ran_here(&probes[0]));
}

static void test_one_that_has_begun_is_awaited(void) {
    async_tasks_start_threads(2);
    for (int cancels = 0; cancels < 2; cancels++) {
        Probe probe;
        submit(&probe, true);
        sem_wait(&probe.began);
        sem_post(&probe.may_end);
        (cancels ? async_task_cancel : async_task_finish)(&probe.task);
        g_assert_cmpuint(probe.runs, ==, 1);
        g_assert_false(ran_here(&probe));
    }
}

static void test_busy_thread_holds_nobody_up(void) {
    async_tasks_start_threads(2);
    Probe slow, urgent;
    submit(&slow, true);
    sem_wait(&slow.began);
    submit(&urgent, false);
    async_task_finish(&urgent.task);
    g_assert_cmpuint(urgent.runs, ==, 1);
    g_assert_true(ran_here(&urgent));
    sem_post(&slow.may_end);
    async_task_finish(&slow.task);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/async-task/without-threads-it-runs-when-needed",
                    test_without_threads_it_runs_when_needed);
    g_test_add_func("/async-task/one-that-has-begun-is-awaited",
                    test_one_that_has_begun_is_awaited);
    g_test_add_func("/async-task/busy-thread-holds-nobody-up", test_busy_thread_holds_nobody_up);
    return g_test_run();
}
