#include "server/host/host_jit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "decoder/base/fd.h"
#include "decoder/symbols/jit/jit_dump.h"
#include "decoder/symbols/jit/jit_map.h"
#include "server/host/proc_text.h"
#include "server/host/process_root.h"
#include "server/host/running_process.h"
#include "server/host/this_host.h"

/* The recorded process's lifetime, as wall-clock times. */
typedef struct {
    int64_t started; /* 0 if before the recording */
    int64_t first_seen, last_seen;
} Lifetime;

static bool lifetime_of(const SymbolRequest *request, Lifetime *lifetime) {
    const RecordedProcess *process = &request->process;
    int32_t clock = request->host.clock;
    *lifetime = (Lifetime){0};
    return (!process->started ||
            this_host_wall_time(clock, process->started, &lifetime->started)) &&
           this_host_wall_time(clock, request->mapped_at, &lifetime->first_seen) &&
           this_host_wall_time(clock, process->last_seen, &lifetime->last_seen);
}

static uint64_t number_in_file(const char *path, const char *after) {
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, after) : NULL;
    return found ? g_ascii_strtoull(found + strlen(after), NULL, 10) : 0;
}

/* When the process that has this pid now started, as a wall-clock time. */
static bool running_since(int32_t pid, int64_t *started) {
    uint64_t tick = NANOSECONDS / (uint64_t)sysconf(_SC_CLK_TCK);
    ProcStat stat;
    return proc_stat(pid, &stat) &&
           this_host_wall_time(CLOCK_BOOTTIME, stat.started * tick + 1, started);
}

/* Since when the pid can have been no other process's: it still runs, or pids have not wrapped. */
static bool sole_owner_since(const SymbolRequest *request, int64_t *since) {
    if (running_since(request->process.pid, since))
        return true;
    uint64_t forks = number_in_file("/proc/stat", "\nprocesses ");
    return forks && forks < number_in_file("/proc/sys/kernel/pid_max", "") &&
           running_since(1, since);
}

static bool written_by_process(const SymbolRequest *request, const Lifetime *lifetime,
                               int64_t written) {
    if (written < lifetime->started - CLOCK_SLACK)
        return false;
    bool while_alive = written <= lifetime->last_seen + CLOCK_SLACK;
    if (while_alive && (lifetime->started || written >= lifetime->first_seen - CLOCK_SLACK))
        return true;
    if (!while_alive && request->process.exited)
        return false;
    /* It was written before or after the recording, which cannot say who had the pid then. */
    int64_t since = 0;
    return sole_owner_since(request, &since) && since <= lifetime->first_seen + CLOCK_SLACK &&
           since <= written + CLOCK_SLACK;
}

/* The process mapped this very inode, so only a later one can have replaced what is in it. */
static bool is_recorded_dump(const SymbolRequest *request, const Lifetime *lifetime, int fd,
                             Cursor head, int64_t written) {
    JitDumpHeader header;
    if (!jit_dump_read_header(head, &header) || !this_host_has_inode(request, fd) ||
        written < lifetime->started - CLOCK_SLACK)
        return false;
    int64_t begun = 0;
    if (header.counts_cycles || !this_host_wall_time(CLOCK_MONOTONIC, header.first_time, &begun))
        return written_by_process(request, lifetime, written);
    return begun <= lifetime->last_seen + CLOCK_SLACK;
}

static bool has_runtime_name(const SymbolRequest *request) {
    if (request->kind == SYMBOL_JIT_DUMP)
        return request->path[0] == '/' && jit_dump_is_path(request->path);
    g_autofree char *path = g_strdup_printf(JIT_MAP_FORMAT, request->process.pid);
    return request->process.pid > 0 && g_str_equal(request->path, path);
}

static bool is_plain_file(const struct stat *file) {
    return S_ISREG(file->st_mode) && file->st_nlink == 1 && file->st_size > 0;
}

/* Anyone may put a link in /tmp, and merely opening a device can act. */
static int open_plain(const char *path, struct stat *file) {
    if (lstat(path, file) != 0 || !is_plain_file(file))
        return -1;
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 && fstat(fd, file) == 0 && is_plain_file(file) ? g_steal_fd(&fd) : -1;
}

int host_jit_open(const SymbolRequest *request) {
    const RecordedHost *host = &request->host;
    Lifetime lifetime;
    if (!has_runtime_name(request) || !(host->name[0] || host->kernel_address) ||
        !lifetime_of(request, &lifetime))
        return -1;
    struct stat file;
    g_auto(Fd) fd = open_plain(request->path, &file);
    uint8_t bytes[4096];
    ssize_t size = fd >= 0 ? pread(fd, bytes, sizeof bytes, 0) : -1;
    int64_t written = 0;
    if (size < 0 || !this_host_matches(host) || !this_host_written_at(&file, &written))
        return -1;
    Cursor head = cursor_over(bytes, (size_t)size, false);
    bool proven = request->kind == SYMBOL_JIT_DUMP
                      ? is_recorded_dump(request, &lifetime, fd, head, written)
                      : jit_map_recognise(head) && written_by_process(request, &lifetime, written);
    return proven ? g_steal_fd(&fd) : -1;
}

int host_jit_open_running(const SymbolRequest *request) {
    g_autoptr(RunningProcess) process = running_process_new(request->process.pid);
    if (!process)
        return -1;
    bool is_dump = request->kind == SYMBOL_JIT_DUMP;
    g_autofree char *map = g_strdup_printf(JIT_MAP_FORMAT, process->own_pid);
    g_auto(Fd) found = process_find_path(process->pid, is_dump ? request->path : map, O_NOFOLLOW);
    struct stat file;
    int64_t started = 0, written = 0;
    if (found < 0 || fstat(found, &file) != 0 || !is_plain_file(&file) ||
        (file.st_uid != process->uid && file.st_uid != 0))
        return -1;
    bool proven = is_dump ? file.st_ino == request->inode
                          : running_since(process->pid, &started) &&
                                this_host_written_at(&file, &written) &&
                                written >= started - CLOCK_SLACK;
    return proven ? fd_reopen_for_reading(found) : -1;
}
