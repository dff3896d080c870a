#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    OWN_PID = 0x7ffffff1, /* stands for it in the compiled filter; no process has this id */
    MAX_INSTRUCTIONS = 256
};

static struct sock_filter instructions[MAX_INSTRUCTIONS];
static struct sock_fprog program = {.filter = instructions};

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
    /* A binary tree: on loading it, the kernel runs the filter once for every system call. */
    int failed = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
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
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, OWN_PID, 0)}, /* abort */
    };
    for (size_t i = 0; !failed && i < G_N_ELEMENTS(narrowed); i++)
        failed = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, narrowed[i].call, 1,
                                        &narrowed[i].only_if);
    return failed;
}

int sandbox_prepare(void) {
    if (program.len)
        return 0;
    g_auto(Fd) file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return errno;
    /* Other calls fail rather than kill: libdw carries on when it cannot open a file. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failed = filter ? add_rules(filter) : -ENOMEM;
    if (!failed)
        failed = seccomp_export_bpf(filter, file);
    seccomp_release(filter);
    if (failed)
        return -failed;
    ssize_t size = pread(file, instructions, sizeof instructions, 0);
    if (size <= 0 || size == sizeof instructions)
        return E2BIG;
    program.len = (unsigned short)((size_t)size / sizeof *instructions);
    return 0;
}

static bool load_filter(void) {
    for (unsigned i = 0; i < program.len; i++)
        if (instructions[i].k == OWN_PID)
            instructions[i].k = (uint32_t)getpid();
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
}

bool sandbox_enter(uint64_t max_memory, uint64_t max_file_size, GError **error) {
    signal(SIGXFSZ, SIG_IGN);
    errno = sandbox_prepare();
    bool is_confined = !errno && limit(RLIMIT_CORE, 0) && limit(RLIMIT_FSIZE, max_file_size) &&
                       limit_memory(max_memory) && load_filter();
    return is_confined || fail_errno(error, "cannot put the decoder in its sandbox");
}
