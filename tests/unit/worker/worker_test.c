/* The real worker, made to do what an input that took it over would. A signal handler stands in for
 * that input, and runs at a chosen point of the conversation. */
#include "server/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "decoder/base/fd.h"
#include "server/worker/channel.h"
#include "tests/unit/support/bytes.h"

typedef long Attempt(void);

static Attempt *intrusion;
static char *folder, *secret, *planted;

static void intrude(G_GNUC_UNUSED int signal_number) {
    _exit(intrusion() >= 0 ? 0 : errno);
}

/* Returns once it asks for its first byte of input. */
static void give_job(int channel) {
    g_auto(Fd) input = memory_file("main;work 1\n", strlen("main;work 1\n"));
    g_auto(Fd) parsing = memory_file(&(uint32_t){0}, sizeof(uint32_t));
    Work work = {.max_expanded = 1 << 20, .max_memory = 1 << 30, .kind = WORK_UPLOAD};
    g_assert_true(channel_send(channel, MESSAGE_WORK, &work, sizeof work, input, NO_TIME_LIMIT));
    g_assert_true(channel_send(channel, MESSAGE_PARSING, NULL, 0, parsing, NO_TIME_LIMIT));
    g_auto(Message) first = NO_MESSAGE;
    g_assert_true(channel_receive(channel, &first, NO_TIME_LIMIT));
    g_assert_cmpuint(first.type, ==, MESSAGE_NEED_INPUT);
}

/* The attempt's errno, or 0 if it worked. */
static int outcome_of(Attempt *attempt, bool with_job) {
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ==, 0);
    g_auto(Fd) channel = ends[0];
    intrusion = attempt;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = intrude}, NULL);
    pid_t worker = fork();
    g_assert_cmpint(worker, >=, 0);
    if (worker == 0) {
        dup2(ends[1], STDIN_FILENO);
        worker_main();
    }
    close(ends[1]);
    if (with_job)
        give_job(channel);
    kill(worker, SIGUSR1);
    int status = 0;
    g_assert_cmpint(waitpid(worker, &status, 0), ==, worker);
    g_assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* The same attempt works in a worker that has no work yet, so only the sandbox can be in its way.
 */
static void assert_denied(Attempt *attempt) {
    g_assert_cmpint(outcome_of(attempt, true), ==, EPERM);
    g_assert_false(g_file_test(planted, G_FILE_TEST_EXISTS));
    g_assert_cmpint(outcome_of(attempt, false), ==, 0);
    unlink(planted);
}

static long read_file(void) {
    return open(secret, O_RDONLY);
}

static long read_file_by_older_call(void) {
#ifdef SYS_open
    return syscall(SYS_open, secret, O_RDONLY);
#else
    return read_file();
#endif
}

static long create_file(void) {
    return creat(planted, 0600);
}

static long link_file(void) {
    return link(secret, planted);
}

static long open_folder(void) {
    return open(folder, O_PATH);
}

static long open_tcp_socket(void) {
    return socket(AF_INET, SOCK_STREAM, 0);
}

static long open_udp_socket(void) {
    return socket(AF_INET, SOCK_DGRAM, 0);
}

static long open_unix_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM, 0);
}

static long open_socket_pair(void) {
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, (int[2]){0});
}

static long run_program(void) {
    return execve("/bin/true", (char *[]){"true", NULL}, (char *[]){NULL});
}

static void test_opens_no_file(void) {
    assert_denied(read_file);
    assert_denied(read_file_by_older_call);
    assert_denied(create_file);
    assert_denied(link_file);
    assert_denied(open_folder);
}

static void test_opens_no_socket(void) {
    assert_denied(open_tcp_socket);
    assert_denied(open_udp_socket);
    assert_denied(open_unix_socket);
    assert_denied(open_socket_pair);
}

static void test_runs_no_program(void) {
    assert_denied(run_program);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    folder = g_dir_make_tmp(NULL, NULL);
    secret = g_build_filename(folder, "secret", NULL);
    planted = g_build_filename(folder, "planted", NULL);
    g_assert_true(g_file_set_contents(secret, "token", -1, NULL));
    g_test_add_func("/worker/opens-no-file", test_opens_no_file);
    g_test_add_func("/worker/opens-no-socket", test_opens_no_socket);
    g_test_add_func("/worker/runs-no-program", test_runs_no_program);
    int status = g_test_run();
    unlink(secret);
    rmdir(folder);
    return status;
}
