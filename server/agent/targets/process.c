#include "server/agent/targets/process.h"

#include <time.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "decoder/base/text.h"
#include "server/host/host_clock.h"
#include "server/host/host_elf.h"
#include "server/host/proc_text.h"

static char *proc_link(pid_t pid, const char *name, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autofree char *target = g_file_read_link(path, error);
    return target ? path_before_deletion(target) : NULL;
}

static uint64_t status_number(const char *status, const char *key) {
    const char *line = strstr(status, key);
    return line ? g_ascii_strtoull(line + strlen(key), NULL, 10) : 0;
}

bool process_start_time(pid_t pid, uint64_t *started) {
    ProcStat stat;
    /* A process whose first thread has ended looks like a zombie, but has other threads. */
    if (!proc_stat(pid, &stat) || (strchr("ZX", stat.state) && stat.threads <= 1))
        return false;
    *started = stat.started;
    return true;
}

bool process_is_alive(const Process *process) {
    uint64_t started = 0;
    return process_start_time(process->pid, &started) && started == process->started;
}

uint64_t process_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)((now.tv_sec * NANOSECONDS + now.tv_nsec) /
                      (NANOSECONDS / sysconf(_SC_CLK_TCK)));
}

/* The kernel keeps only 15 bytes of the name, and Node.js 24 replaces it with its thread's. */
static char *read_name(const Process *self) {
    enum {
        LONGEST_COMM = 15
    };
    g_autofree char *comm = g_strchomp(proc_text(self->pid, "comm"));
    g_autofree char *command = g_strndup(self->arguments, strcspn(self->arguments, " \n"));
    if (!*comm || g_str_has_suffix(comm, "MainThread"))
        return g_strdup(path_base_name(self->program));
    bool is_cut = strlen(comm) == LONGEST_COMM && g_str_has_prefix(path_base_name(command), comm);
    return g_strdup(is_cut ? path_base_name(command) : comm);
}

static char *read_cgroups(pid_t pid) {
    g_autofree char *text = proc_text(pid, "cgroup");
    GString *kept = g_string_new(NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (g_str_has_prefix(line, "0::") || strstr(line, ":name=systemd:"))
            g_string_append_printf(kept, "%s\n", line);
    return g_string_free(kept, FALSE);
}

Process *process_read(pid_t task, GError **error) {
    g_autofree char *status = proc_text(task, "status");
    g_autoptr(Process) self = g_new0(Process, 1);
    g_autoptr(GError) cause = NULL;
    pid_t pid = self->pid = (pid_t)status_number(status, "\nTgid:");
    if (!pid || !process_start_time(pid, &self->started)) {
        error_set(error, ERROR_NOT_FOUND, "there is no process %d", task);
        return NULL;
    }
    self->parent = (pid_t)status_number(status, "\nPPid:");
    self->uid = (uid_t)status_number(status, "\nUid:");
    if (!(self->program = proc_link(pid, "exe", &cause))) {
        if (cause->code == G_FILE_ERROR_NOENT)
            error_set(error, ERROR_NOT_FOUND,
                      "process %d runs no program: it is a kernel thread, or is ending", pid);
        else
            error_set(error, ERROR_FORBIDDEN,
                      "process %d may not be recorded, because %s; run the "
                      "agent as root",
                      pid,
                      self->uid != geteuid() ? "it belongs to another user"
                                             : "it has privileges or has changed its user");
        return NULL;
    }
    self->arguments = g_strchomp(proc_text(pid, "cmdline"));
    self->name = read_name(self);
    self->folder = proc_link(pid, "cwd", NULL);
    self->cgroups = read_cgroups(pid);
    return g_steal_pointer(&self);
}

void process_free(Process *process) {
    g_free(process->name);
    g_free(process->program);
    g_free(process->arguments);
    g_free(process->folder);
    g_free(process->cgroups);
    g_free(process);
}

const char *process_program_name(const Process *process) {
    return path_base_name(process->program);
}

GPtrArray *processes_named(const char *name) {
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        pid_t pid = (pid_t)g_ascii_strtoull(entry, NULL, 10);
        g_autofree char *program = pid ? proc_link(pid, "exe", NULL) : NULL;
        Process *process =
            program && g_str_equal(path_base_name(program), name) ? process_read(pid, NULL) : NULL;
        if (process)
            g_ptr_array_add(found, process);
    }
    return found;
}

int process_open_program(const Process *process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", process->pid);
    return host_elf_open(path);
}
