#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A file of /proc/PID, with a newline in place of each NUL. Empty if it cannot be read. The caller
 * frees it. */
char *proc_text(pid_t pid, const char *name);

typedef struct {
    char state;
    pid_t parent;
    uint64_t threads;
    uint64_t started; /* in clock ticks since boot */
} ProcStat;

/* From /proc/PID/stat. False if there is no such process. */
bool proc_stat(pid_t pid, ProcStat *stat);
