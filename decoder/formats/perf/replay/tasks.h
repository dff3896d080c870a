/* Threads and processes, replayed from records in time order. Names belong to threads and mappings
 * to processes. Both outlive their exit, because samples can follow it. */
#pragma once

#include "decoder/formats/perf/file/records.h"
#include "decoder/formats/perf/stacks/address_space.h"

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_BLOCKED,
    CAUSE_PREEMPTED, /* it left while runnable */
} WaitCause;

/* A period that a thread spends off the CPU. */
typedef struct {
    uint64_t since; /* 0 while it runs */
    uint32_t stack, cpu_plus_one;
    bool confirmed;  /* by a switch record, and not only by a sample */
    uint64_t cookie; /* if not 0, the stack's user frames are deferred */
    WaitCause cause;
    uint64_t woken; /* when it became runnable; 0 if unknown */
} Wait;

typedef struct {
    AddressSpace space;
    RecordedProcess life;
    struct JitProcess *jit; /* NULL until it has code that is in no file */
} Process;

enum {
    IN_USER_MODE = 1
};

typedef struct {
    int32_t pid, tid;
    Name comm;
    uint32_t thread; /* its row in the profile under this name; NO_INDEX until it is sampled */
    Process *process;
    AddressSpace *space;    /* its process's */
    uint64_t sampled_at[2]; /* the times of its latest samples, outside and IN_USER_MODE */
    uint64_t started;       /* when the recording first named it */
    bool tracked;           /* its start or one of its switches was recorded */
    bool exited;
    Wait wait;
} Task;

/* An exec ends all of a process's threads but one, which takes the leader's id. */
static inline bool task_is_alive(const Task *task) {
    return !task->exited &&
           (task->tid == task->pid || task->started >= task->process->life.started);
}

/* All the threads and processes that the records have named. */
typedef struct {
    Profile *profile;
    Images *images;

    AddressSpace kernel;
    Vec(Task *) tasks;
    Vec(Process *) processes;
    IndexMap by_tid, by_pid;
    Task *recent[64]; /* a cache, indexed by the low bits of the tid */
    uint32_t last_version;
    bool has_exits;
} Tasks;

static inline Tasks tasks_make(Images *images) {
    return (Tasks){.profile = images->profile, .images = images};
}

void tasks_clear(Tasks *tasks);

/* The slow paths of tasks_get and tasks_thread. */
Task *tasks_get_slowly(Tasks *tasks, int32_t pid, int32_t tid);
uint32_t tasks_add_thread(Tasks *tasks, Task *task);

/* Finds or creates the task, and advances its process to the images' `now`. The pointer stays
 * valid. */
static inline Task *tasks_get(Tasks *tasks, int32_t pid, int32_t tid) {
    Task *task = tasks->recent[(uint32_t)tid % G_N_ELEMENTS(tasks->recent)];
    bool is_ready = task && task->tid == tid && task->pid == pid && !task->process->jit;
    return G_LIKELY(is_ready) ? task : tasks_get_slowly(tasks, pid, tid);
}

/* NULL if no record has named the thread. */
Task *tasks_find(const Tasks *tasks, int32_t tid);

/* The task's row in the profile. */
static inline uint32_t tasks_thread(Tasks *tasks, Task *task) {
    return G_LIKELY(task->thread != NO_INDEX) ? task->thread : tasks_add_thread(tasks, task);
}

/* Each applies one record, and returns false if it is truncated. */
bool tasks_apply_comm(Tasks *tasks, const Record *record);
bool tasks_apply_fork(Tasks *tasks, const Record *record);
bool tasks_apply_exit(Tasks *tasks, const Record *record);
bool tasks_apply_mmap(Tasks *tasks, const Record *record, uint64_t time);
bool tasks_apply_ksymbol(Tasks *tasks, const Record *record);

/* Whether a mapping with this path is of memory, in which a runtime may have put code. */
bool mapping_is_anonymous(const char *path);
