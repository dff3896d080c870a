#include "server/cli/record/run.h"

#include <signal.h>
#include <sys/wait.h>

#include "decoder/base/fd.h"

static void prepare_child(gpointer mask) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static void wait_for(GPid perf, const sigset_t *watched, SpanWatch *watch, PerfEnd *end) {
    const uint64_t second = 1000000000;
    siginfo_t cause;
    while (waitpid(perf, &end->wait_status, WNOHANG) == 0) {
        uint64_t pause = span_watch_poll(watch);
        struct timespec timeout = {(time_t)(pause / second), (long)(pause % second)};
        int number = sigtimedwait(watched, &cause, watch->folder ? &timeout : NULL);
        if (number != SIGINT && number != SIGTERM)
            continue;
        end->interrupted = true;
        if (cause.si_code != SI_KERNEL) /* a terminal has told perf already */
            kill(perf, number);
    }
    span_watch_poll(watch);
}

bool run_perf(char **arguments, SpanWatch *watch, PerfEnd *end, GError **error) {
    sigset_t watched, before;
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no status is kept */
    sigprocmask(SIG_BLOCK, &watched, &before);
    /* Descriptors stay open for the command, and for perf's --control. */
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    GPid perf = 0;
    *end = (PerfEnd){0};
    bool started =
        g_spawn_async(NULL, arguments, NULL, flags, prepare_child, &before, &perf, error);
    if (started)
        wait_for(perf, &watched, watch, end);
    /* A request that crossed with perf's end must not now end the upload. */
    for (int number; (number = sigtimedwait(&watched, NULL, &(struct timespec){0})) > 0;)
        end->interrupted |= number != SIGCHLD;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return started;
}

static const char *volatile last_words;

static void say_and_end(int number) {
    const char *text = last_words;
    if (text)
        fd_write_all(STDERR_FILENO, text, strlen(text));
    raise(number);
}

void say_if_interrupted(const char *text) {
    last_words = text;
    struct sigaction action = {.sa_handler = say_and_end, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}
