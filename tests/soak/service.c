/* A service for the agent to record: a new process four times a second, which works briefly. */
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void handle_request(void) {
    for (unsigned long i = 0; i < 2000000; i++)
        sink += i;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        handle_request();
        return 0;
    }
    for (;;) {
        if (fork() == 0) {
            execl(argv[0], argv[0], "child", (char *)NULL);
            _exit(1);
        }
        wait(NULL);
        usleep(250000);
    }
}
