#include "server/worker/fork_server.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "decoder/base/hash.h"
#include "server/worker/channel.h"
#include "server/worker/worker.h"

/* As the server's own child, a worker can be killed and waited for there, counts in its CPU time,
 * and outlives this process. fork's handlers are not needed where there is only one thread. */
static pid_t fork_sibling(void) {
#ifdef __s390__
    return (pid_t)syscall(SYS_clone, 0, CLONE_PARENT | SIGCHLD, 0, 0, 0);
#else
    return (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
#endif
}

static void report(int channel, Forked forked) {
    channel_send(channel, MESSAGE_FORKED, &forked, sizeof forked, -1, NO_TIME_LIMIT);
}

G_GNUC_NORETURN static void become_worker(Message *request) {
    report(request->fd, (Forked){.pid = getpid()});
    if (dup2(request->fd, STDIN_FILENO) < 0) /* which also closes the way to ask for workers */
        _exit(EXIT_FAILURE);
    message_clear(request);
    hash_choose_seed();
    worker_main();
}

void fork_server_main(void) {
    prctl(PR_SET_NAME, "stackyard-fork");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    worker_prepare();
    for (;;) {
        g_auto(Message) request = NO_MESSAGE;
        if (!channel_receive(STDIN_FILENO, &request, NO_TIME_LIMIT))
            _exit(EXIT_SUCCESS);
        pid_t pid = fork_sibling();
        if (pid == 0)
            become_worker(&request);
        if (pid < 0)
            report(request.fd, (Forked){.failure = errno});
    }
}
