/* What a confined process can and cannot do. Each attempt runs in a child of its own. */
#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "decoder/base/async_task.h"
#include "decoder/base/fd.h"
#include "tests/unit/support/bytes.h"

enum {
    MAX_MEMORY = 64 << 20,
    MAX_FILE_SIZE = 100,
    NOT_CONFINED = 255,
};

static int own_file;
static pid_t test_process;

/* The attempt's errno, or 0 if it worked. */
static int outcome_of(bool (*attempt)(void), bool confined) {
    g_auto(Fd) file = own_file = memory_file("abc", 3);
    test_process = getpid();
    pid_t child = fork();
    if (child == 0) {
        async_tasks_start_threads(2);
        if (confined && !sandbox_enter(MAX_MEMORY, MAX_FILE_SIZE, NULL))
            _exit(NOT_CONFINED);
        _exit(attempt() ? 0 : errno);
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void assert_denied(bool (*attempt)(void), int cause) {
    g_assert_cmpint(outcome_of(attempt, false), ==, 0);
    g_assert_cmpint(outcome_of(attempt, true), ==, cause);
}

static bool open_file(void) {
    return open("Makefile", O_RDONLY) >= 0;
}

typedef struct {
    sem_t done;
    int cause;
} Opening;

static void open_file_as_task(void *context) {
    Opening *opening = context;
    opening->cause = open_file() ? 0 : errno;
    sem_post(&opening->done);
}

static bool open_file_on_helper(void) {
    static Opening opening;
    static AsyncTask task = {open_file_as_task, &opening};
    sem_init(&opening.done, 0, 0);
    async_task_submit(&task);
    sem_wait(&opening.done);
    errno = opening.cause;
    return !opening.cause;
}

static bool look_at_path(void) {
    struct stat file;
    return fstatat(own_file, "/", &file, AT_EMPTY_PATH) == 0;
}

/* GLib asks for the file's size, as libelf does. */
static bool map_own_file(void) {
    GMappedFile *mapped = g_mapped_file_new_from_fd(own_file, false, NULL);
    return mapped && g_mapped_file_get_length(mapped) == 3;
}

static bool create_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool start_process(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0 && waitpid(child, NULL, 0) == child;
}

static bool probe_parent(void) {
    return kill(test_process, 0) == 0;
}

static bool use_own_file(void) {
    char text[3];
    return fd_read_all(own_file, text, sizeof text) && fd_write_all(own_file, text, sizeof text);
}

static bool outgrow_file(void) {
    return pwrite(own_file, "x", 1, MAX_FILE_SIZE) == 1;
}

static bool outgrow_memory(void) {
    return mmap(NULL, 2 * MAX_MEMORY, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void test_cannot_open_a_file(void) {
    assert_denied(open_file, EPERM);
    assert_denied(open_file_on_helper, EPERM);
}

static void test_cannot_look_at_a_path(void) {
    g_assert_cmpint(outcome_of(map_own_file, true), ==, 0);
    assert_denied(look_at_path, SANDBOX_HIDES_PATHS ? EPERM : 0);
}

static void test_cannot_create_a_socket(void) {
    assert_denied(create_socket, EPERM);
}

static void test_cannot_start_or_signal_a_process(void) {
    assert_denied(start_process, EPERM);
    assert_denied(probe_parent, EPERM);
}

static void test_uses_its_descriptors_within_the_size_limit(void) {
    g_assert_cmpint(outcome_of(use_own_file, true), ==, 0);
    assert_denied(outgrow_file, EFBIG);
}

static void test_memory_is_limited(void) {
#ifdef SANITIZED
    g_assert_cmpint(outcome_of(outgrow_memory, false), ==, 0);
    g_test_skip("the sanitizers cannot run under a memory limit");
#else
    assert_denied(outgrow_memory, ENOMEM);
#endif
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sandbox/cannot-open-a-file", test_cannot_open_a_file);
    g_test_add_func("/sandbox/cannot-look-at-a-path", test_cannot_look_at_a_path);
    g_test_add_func("/sandbox/cannot-create-a-socket", test_cannot_create_a_socket);
    g_test_add_func("/sandbox/cannot-start-or-signal-a-process",
                    test_cannot_start_or_signal_a_process);
    g_test_add_func("/sandbox/uses-its-descriptors-within-the-size-limit",
                    test_uses_its_descriptors_within_the_size_limit);
    g_test_add_func("/sandbox/memory-is-limited", test_memory_is_limited);
    return g_test_run();
}
