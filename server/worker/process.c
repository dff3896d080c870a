#include "server/worker/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/worker/worker.h"

enum {
    WORKER_NICENESS = 5
};

/* Running this program afresh gives the worker none of the server's memory or threads. */
bool worker_process_start(WorkerProcess *worker, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start a decoder");
    g_auto(Fd) near_end = ends[0];
    g_auto(Fd) far_end = ends[1];

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, far_end, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    /* In a group of its own, Ctrl-C does not reach it before the server has let it finish. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    char *arguments[] = {"stackyard", WORKER_COMMAND, NULL}, *environment[] = {NULL};
    int failure =
        posix_spawn(&worker->pid, "/proc/self/exe", &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!failure) /* someone is waiting for each query, so those go first */
        setpriority(PRIO_PROCESS, (id_t)worker->pid,
                    getpriority(PRIO_PROCESS, 0) + WORKER_NICENESS);
    worker->channel = failure ? -1 : g_steal_fd(&near_end);
    errno = failure;
    return !failure || fail_errno(error, "cannot start a decoder");
}

int worker_process_end(WorkerProcess *worker) {
    int status = 0;
    kill(worker->pid, SIGKILL); /* one that has already died keeps its status */
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    fd_clear(&worker->channel);
    return status;
}
