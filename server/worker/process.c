#include "server/worker/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/worker/channel.h"
#include "server/worker/fork_server.h"

enum {
    WORKER_NICENESS = 5,
    START_ATTEMPTS = 3
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_thread, is_wanted;
    pid_t pid; /* 0 if there is none */
    int control;
    int failure; /* why the last one could not be started */
} fork_server = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .control = -1};

/* Running this program afresh gives it none of the server's memory or threads. Gives an errno. */
static int spawn_fork_server(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    g_auto(Fd) near_end = ends[0];
    g_auto(Fd) far_end = ends[1];

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, far_end, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    /* In a group of their own, Ctrl-C does not reach workers before they may finish. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    char *arguments[] = {"stackyard", FORK_SERVER_COMMAND, NULL};
    char *environment[] = {"LD_BIND_NOW=1",
                           NULL}; /* or each worker would look up the same symbols */
    pid_t pid = 0;
    int failure = posix_spawn(&pid, "/proc/self/exe", &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!failure) {
        fork_server.pid = pid;
        fork_server.control = g_steal_fd(&near_end);
    }
    return failure;
}

/* The kernel kills the fork server and its workers when the thread that started it ends, so that
 * is a thread that lasts as long as the server. */
G_NORETURN static void *spawn_when_wanted(G_GNUC_UNUSED void *unused) {
    pthread_mutex_lock(&fork_server.lock);
    for (;;) {
        while (!fork_server.is_wanted)
            pthread_cond_wait(&fork_server.changed, &fork_server.lock);
        fork_server.failure = spawn_fork_server();
        fork_server.is_wanted = false;
        pthread_cond_broadcast(&fork_server.changed);
    }
}

/* It is called with the lock held, and gives an errno. */
static int require_fork_server(void) {
    pthread_t thread;
    int failure =
        fork_server.has_thread ? 0 : pthread_create(&thread, NULL, spawn_when_wanted, NULL);
    fork_server.has_thread = !failure;
    while (!failure && !fork_server.pid) {
        fork_server.is_wanted = true;
        pthread_cond_broadcast(&fork_server.changed);
        while (fork_server.is_wanted)
            pthread_cond_wait(&fork_server.changed, &fork_server.lock);
        failure = fork_server.failure;
    }
    return failure;
}

/* Does nothing if it has been replaced already. It first starts the workers that were asked for. */
static void end_fork_server(pid_t pid) {
    pthread_mutex_lock(&fork_server.lock);
    if (pid && pid == fork_server.pid) {
        fd_clear(&fork_server.control);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
        fork_server.pid = 0;
    }
    pthread_mutex_unlock(&fork_server.lock);
}

/* Gives an errno, which is EPIPE if the fork server has died. */
static int fork_worker(WorkerProcess *worker) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    g_auto(Fd) channel = ends[0];
    pthread_mutex_lock(&fork_server.lock);
    int failure = require_fork_server();
    worker->fork_server = fork_server.pid;
    if (!failure &&
        !channel_send(fork_server.control, MESSAGE_FORK, NULL, 0, ends[1], NO_TIME_LIMIT))
        failure = errno == ECONNRESET ? EPIPE : errno;
    pthread_mutex_unlock(&fork_server.lock);
    close(ends[1]);
    if (failure)
        return failure;
    /* This can be trusted, as the worker has been given no input yet. */
    g_auto(Message) reply = NO_MESSAGE;
    Forked forked;
    if (!channel_receive(channel, &reply, NO_TIME_LIMIT) ||
        !message_body_as(&reply, &forked, sizeof forked))
        return EPIPE;
    worker->pid = forked.pid;
    worker->channel = forked.failure ? -1 : g_steal_fd(&channel);
    return forked.failure;
}

bool worker_process_start(WorkerProcess *worker, GError **error) {
    *worker = (WorkerProcess){.channel = -1};
    int failure = EPIPE;
    for (unsigned i = 0; i < START_ATTEMPTS && failure == EPIPE; i++)
        if ((failure = fork_worker(worker)) == EPIPE)
            end_fork_server(worker->fork_server);
    if (!failure) /* someone is waiting for each query, so those go first */
        setpriority(PRIO_PROCESS, (id_t)worker->pid,
                    getpriority(PRIO_PROCESS, 0) + WORKER_NICENESS);
    errno = failure;
    return !failure || fail_errno(error, "cannot start a decoder");
}

int worker_process_end(WorkerProcess *worker) {
    int status = 0;
    kill(worker->pid, SIGKILL); /* one that has already died keeps its status */
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    fd_clear(&worker->channel);
    /* Its workers share their addresses and stack canary, which crashes could reveal by trial. */
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        end_fork_server(worker->fork_server);
    return status;
}
