/* An LD_PRELOAD library that records every change below a folder, and can make one fail. trace.js
 * reads what it records. It carries out no sync: the replay decides what reaches the disk.
 *
 *   SHIM_FOLDER   the folder, without symbolic links
 *   SHIM_TRACE    the file to append to
 *   SHIM_FAULT    "KIND N ERRNO WAYS ENDING": the Nth call of that kind on a path with that ending
 *                 fails. WAYS has any of these letters:
 *                   l  It lasts: every later call of any kind fails too.
 *                   h  The call itself is a write that takes half of its bytes, without an error.
 *                   s  It is slow to return, so that other threads go on meanwhile.
 */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A record is a line of these fields, divided by tabs, and then `size` bytes. */
typedef struct {
    const char *kind;
    char path[PATH_MAX], target[PATH_MAX];
    ino_t inode;
    off_t offset;
    int failure;
    bool is_short;
    size_t size;
    const void *data;
} Call;

static const char *folder;
static int trace = -1;
static struct {
    char kind[16], ways[8];
    const char *ending;
    long countdown, number;
    bool has_begun;
} fault;

/* Held from a call until its record, so that the trace has the order of the calls. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void configure(void) {
    const char *path = getenv("SHIM_TRACE"), *plan = getenv("SHIM_FAULT");
    folder = getenv("SHIM_FOLDER");
    if (path)
        trace = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (!plan)
        return;
    char *rest = strchr(plan, ' ');
    snprintf(fault.kind, sizeof fault.kind, "%.*s", (int)(rest - plan), plan);
    fault.countdown = strtol(rest, &rest, 10);
    fault.number = strtol(rest, &rest, 10);
    fault.ending = strchr(++rest, ' ') + 1;
    snprintf(fault.ways, sizeof fault.ways, "%.*s", (int)(fault.ending - rest), rest);
}

static void record(const Call *call) {
    if (trace < 0)
        return;
    char line[3 * PATH_MAX];
    int length = snprintf(line, sizeof line, "%s\t%s\t%s\t%llu\t%lld\t%d\t%d\t%zu\n", call->kind,
                          call->path, call->target, (unsigned long long)call->inode,
                          (long long)call->offset, call->failure, call->is_short, call->size);
    struct iovec parts[] = {{line, (size_t)length}, {(void *)call->data, call->size}};
    if (syscall(SYS_writev, trace, parts, 2) != (long)(parts[0].iov_len + call->size))
        abort();
}

static bool is_watched(const char *path) {
    size_t length = folder ? strlen(folder) : 0;
    return length && strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static void path_of(int fd, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
}

static ino_t inode_at(int at, const char *name) {
    struct stat file;
    return fstatat(at, name, &file, AT_EMPTY_PATH) == 0 ? file.st_ino : 0;
}

/* These two say whether the call concerns the folder. */
static bool resolve(int at, const char *name, char path[PATH_MAX]) {
    path[0] = '\0';
    if (name[0] != '/')
        path_of(at, path);
    size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "%s%s", length ? "/" : "", name);
    return is_watched(path);
}

static bool identify(int fd, Call *call) {
    path_of(fd, call->path);
    return is_watched(call->path) && (call->inode = inode_at(fd, ""));
}

static bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

/* False if the call is to fail. Either way, `end` must follow. */
static bool begin(Call *call) {
    pthread_mutex_lock(&lock);
    bool is_chosen = strcmp(call->kind, fault.kind) == 0 && ends_with(call->path, fault.ending) &&
                     --fault.countdown == 0;
    fault.has_begun |= is_chosen;
    call->is_short = is_chosen && strchr(fault.ways, 'h') && call->size > 1;
    if (call->is_short)
        call->size /= 2;
    else if (is_chosen || (fault.has_begun && strchr(fault.ways, 'l')))
        call->failure = (int)fault.number;
    return !call->failure;
}

/* A call that fails by itself changes nothing, and is left out. */
static long end(const Call *call, long result) {
    int cause = call->failure ? call->failure : errno;
    if (call->failure || result >= 0)
        record(call);
    pthread_mutex_unlock(&lock);
    if (call->failure && strchr(fault.ways, 's'))
        sleep(1);
    errno = cause;
    return result;
}

/* Workers write through descriptors that they are handed, and are not traced. So when a file is
 * synced, its contents are recorded too. SQLite's files are never handed over. */
static void record_contents(int fd, const Call *sync) {
    struct stat file;
    if (trace < 0 || strstr(sync->path, "/stackyard.db") || fstat(fd, &file) != 0 ||
        !S_ISREG(file.st_mode))
        return;
    Call call = *sync;
    call.kind = "contents";
    call.size = (size_t)file.st_size;
    void *contents = malloc(call.size + 1);
    call.data = contents;
    if (pread(fd, contents, call.size, 0) == file.st_size)
        record(&call);
    free(contents);
}

static int sync_as(const char *target, long number, int fd) {
    Call call = {"sync"};
    if (!identify(fd, &call))
        return (int)syscall(number, fd);
    snprintf(call.target, sizeof call.target, "%s", target);
    bool succeeds = begin(&call);
    if (succeeds)
        record_contents(fd, &call);
    return (int)end(&call, succeeds ? 0 : -1);
}

static int open_or_create(int at, const char *name, int flags, va_list more) {
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = flags & O_CREAT || is_nameless ? va_arg(more, mode_t) : 0;
    Call call = {"create"};
    if (!(flags & O_CREAT || is_nameless) || !resolve(at, name, call.path) ||
        (!is_nameless && inode_at(at, name)))
        return (int)syscall(SYS_openat, at, name, flags, mode);
    if (is_nameless)
        call.path[0] = '\0';
    int fd = begin(&call) ? (int)syscall(SYS_openat, at, name, flags, mode) : -1;
    call.inode = fd < 0 ? 0 : inode_at(fd, "");
    return (int)end(&call, fd);
}

/* Marks the moment at which the server begins a reply. */
static void note_reply(const void *data, size_t size) {
    static const char start[] = "HTTP/1.1 ";
    if (size < strlen(start) || memcmp(data, start, strlen(start)) != 0)
        return;
    Call call = {"reply"};
    pthread_mutex_lock(&lock);
    end(&call, 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */

int fsync(int fd) {
    return sync_as("", SYS_fsync, fd);
}

int fdatasync(int fd) {
    return sync_as("", SYS_fdatasync, fd);
}

int syncfs(int fd) {
    return sync_as("everything", SYS_syncfs, fd);
}

int open(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int fd = open_or_create(AT_FDCWD, path, flags, more);
    va_end(more);
    return fd;
}

int openat(int at, const char *name, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int fd = open_or_create(at, name, flags, more);
    va_end(more);
    return fd;
}

ssize_t write(int fd, const void *data, size_t size) {
    Call call = {"write", .size = size, .data = data};
    if (!identify(fd, &call))
        return syscall(SYS_write, fd, data, size);
    ssize_t written = begin(&call) ? syscall(SYS_write, fd, data, call.size) : -1;
    call.size = written < 0 ? 0 : (size_t)written;
    call.offset = lseek(fd, 0, SEEK_CUR) - (off_t)call.size;
    return end(&call, written);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
    Call call = {"write", .offset = offset, .size = size, .data = data};
    if (!identify(fd, &call))
        return syscall(SYS_pwrite64, fd, data, size, offset);
    ssize_t written = begin(&call) ? syscall(SYS_pwrite64, fd, data, call.size, offset) : -1;
    call.size = written < 0 ? 0 : (size_t)written;
    return end(&call, written);
}

int ftruncate(int fd, off_t size) {
    Call call = {"truncate", .offset = size};
    if (!identify(fd, &call))
        return (int)syscall(SYS_ftruncate, fd, size);
    return (int)end(&call, begin(&call) ? syscall(SYS_ftruncate, fd, size) : -1);
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
    Call call = {"allocate", .offset = mode & FALLOC_FL_KEEP_SIZE ? 0 : offset + length};
    if (!identify(fd, &call))
        return (int)syscall(SYS_fallocate, fd, mode, offset, length);
    /* The file only grows, which is quicker than allocating. */
    struct stat file;
    bool succeeds = begin(&call) && fstat(fd, &file) == 0 &&
                    (file.st_size >= call.offset || syscall(SYS_ftruncate, fd, call.offset) == 0);
    return (int)end(&call, succeeds ? 0 : -1);
}

int posix_fallocate(int fd, off_t offset, off_t length) {
    return fallocate(fd, 0, offset, length) == 0 ? 0 : errno;
}

int mkdirat(int at, const char *name, mode_t mode) {
    Call call = {"mkdir"};
    if (!resolve(at, name, call.path) || inode_at(at, name))
        return (int)syscall(SYS_mkdirat, at, name, mode);
    long result = begin(&call) ? syscall(SYS_mkdirat, at, name, mode) : -1;
    call.inode = result < 0 ? 0 : inode_at(at, name);
    return (int)end(&call, result);
}

int mkdir(const char *path, mode_t mode) {
    return mkdirat(AT_FDCWD, path, mode);
}

int renameat(int from_at, const char *from, int to_at, const char *to) {
    Call call = {"rename"};
    if (!resolve(from_at, from, call.path) || !resolve(to_at, to, call.target) ||
        !inode_at(from_at, from))
        return (int)syscall(SYS_renameat2, from_at, from, to_at, to, 0);
    return (int)end(&call, begin(&call) ? syscall(SYS_renameat2, from_at, from, to_at, to, 0) : -1);
}

int rename(const char *from, const char *to) {
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int linkat(int from_at, const char *from, int to_at, const char *to, int flags) {
    Call call = {"link", .inode = inode_at(from_at, from)};
    if (!resolve(to_at, to, call.path))
        return (int)syscall(SYS_linkat, from_at, from, to_at, to, flags);
    return (int)end(&call,
                    begin(&call) ? syscall(SYS_linkat, from_at, from, to_at, to, flags) : -1);
}

int unlinkat(int at, const char *name, int flags) {
    Call call = {"unlink"};
    if (!resolve(at, name, call.path) || !inode_at(at, name))
        return (int)syscall(SYS_unlinkat, at, name, flags);
    return (int)end(&call, begin(&call) ? syscall(SYS_unlinkat, at, name, flags) : -1);
}

int unlink(const char *path) {
    return unlinkat(AT_FDCWD, path, 0);
}

int rmdir(const char *path) {
    return unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

/* On a busy machine, a background job at the lowest priority would keep a test waiting. */
int setpriority(__attribute__((unused)) __priority_which_t which, __attribute__((unused)) id_t who,
                __attribute__((unused)) int priority) {
    return 0;
}

ssize_t send(int socket, const void *data, size_t size, int flags) {
    note_reply(data, size);
    return syscall(SYS_sendto, socket, data, size, flags, NULL, 0);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags) {
    if (message->msg_iovlen)
        note_reply(message->msg_iov[0].iov_base, message->msg_iov[0].iov_len);
    return syscall(SYS_sendmsg, socket, message, flags);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
