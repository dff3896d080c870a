#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "decoder/base/error.h"

/* By name, because not every architecture has every call. */
static const char *const allowed_calls[] = {
    "read",
    "pread64",
    "write",
    "pwrite64",
    "lseek",
    "_llseek",
    "close",
    "dup",
    "dup3",
    "fstat",
    "fstat64",
    "recvmsg",
    "sendmsg",
    "poll",
    "ppoll",
    "brk",
    "mmap",
    "mmap2",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "futex",
    "getrandom",
    "getpid",
    "gettid",
    "sched_yield",
    "clock_gettime",
    "rt_sigaction",
    "rt_sigprocmask",
    "rt_sigreturn",
    "sigaltstack",
    "restart_syscall",
    "exit",
    "exit_group",
#ifdef SANITIZED /* for ThreadSanitizer's own thread, which starts with the first task thread */
    "rseq",
    "set_robust_list",
    "nanosleep",
    "gettimeofday",
#endif
};

#if SANDBOX_HIDES_PATHS
/* glibc's fstat may call newfstatat, which takes a path that no filter can read. So the program
 * gives its libraries one that makes the plain call, under both of that function's names. */
int plain_fstat(int fd, void *status) __asm__("fstat");
int plain_fstat64(int fd, void *status) __asm__("fstat64") __attribute__((alias("fstat")));
int plain_fstat(int fd, void *status) {
    return (int)syscall(SYS_fstat, fd, status);
}
#endif

static bool limit(int resource, uint64_t value) {
    struct rlimit now;
    if (getrlimit(resource, &now) != 0)
        return false;
    rlim_t lowered = MIN(value, now.rlim_max);
    return setrlimit(resource, &(struct rlimit){lowered, lowered}) == 0;
}

static bool limit_memory(uint64_t bytes) {
#ifdef SANITIZED
    (void)bytes; /* the sanitizers' shadow memory counts, and is far beyond any limit */
    return true;
#else
    return limit(RLIMIT_DATA, bytes); /* RLIMIT_AS would count mapped debug files too */
#endif
}

static int add_rules(scmp_filter_ctx filter) {
    int failed = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1); /* for every thread */
    for (size_t i = 0; !failed && i < G_N_ELEMENTS(allowed_calls); i++) {
        int call = seccomp_syscall_resolve_name(allowed_calls[i]);
        if (call >= 0)
            failed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    const struct {
        int call;
        struct scmp_arg_cmp only_if;
    } narrowed[] = {
#if !SANDBOX_HIDES_PATHS
        {SCMP_SYS(newfstatat), SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH, 0)}, /* glibc's fstat */
#endif
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFD, 0)},
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0)}, /* abort */
    };
    for (size_t i = 0; !failed && i < G_N_ELEMENTS(narrowed); i++)
        failed = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, narrowed[i].call, 1,
                                        &narrowed[i].only_if);
    return failed;
}

bool sandbox_enter(uint64_t max_memory, uint64_t max_file_size, GError **error) {
    signal(SIGXFSZ, SIG_IGN);
    if (!limit(RLIMIT_CORE, 0) || !limit(RLIMIT_FSIZE, max_file_size))
        return fail_errno(error, "cannot limit the decoder");
    /* Other calls fail rather than kill: libdw carries on when it cannot open a file. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failed = filter ? add_rules(filter) : -ENOMEM;
    if (!failed && !limit_memory(max_memory))
        failed = -errno;
    if (!failed)
        failed = seccomp_load(filter);
    seccomp_release(filter);
    errno = -failed;
    return !failed || fail_errno(error, "cannot put the decoder in its sandbox");
}
