#include "decoder/formats/perf/replay/open_waits.h"

#define WARNING_CODE "incomplete-waits"

enum {
    MAX_NAMED = 4
};

/* Threads for a warning to name. */
typedef struct {
    uint32_t count;
    Thread first[MAX_NAMED];
} ThreadList;

static void list_add(ThreadList *list, Thread thread) {
    if (list->count < MAX_NAMED)
        list->first[list->count] = thread;
    list->count++;
}

/* "2 threads (db 12, io 13)". The caller frees it. */
static char *list_text(const Profile *profile, const ThreadList *list) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u thread%s (", list->count, list->count == 1 ? "" : "s");
    for (uint32_t i = 0; i < MIN(list->count, MAX_NAMED); i++)
        g_string_append_printf(text, "%s%.32s%s%d", i ? ", " : "",
                               profile_text(profile, list->first[i].comm),
                               list->first[i].comm ? " " : "", list->first[i].tid);
    g_string_append(text, list->count > MAX_NAMED ? " and others)" : ")");
    return g_string_free(text, FALSE);
}

/* If switches may have gone unrecorded, a thread's lack of records proves nothing. */
static bool warn_of_unseen_switches(const OffCpu *off_cpu) {
    const Scope *scope = off_cpu->scope;
    bool has_waits = off_cpu->event_plus_one && !off_cpu->measured;
    if (has_waits && scope_lacks_cpus(scope))
        profile_warn(off_cpu->profile, WARNING_CODE, "record on every CPU, without -C",
                     "perf watched %u of %u CPUs, so time on the others counts as waiting, and "
                     "waits that reach past either end of the recording are left out",
                     scope->cpus, scope->cpus_online);
    else if (has_waits && scope->overwrites)
        profile_warn(off_cpu->profile, WARNING_CODE, "record without --overwrite",
                     "perf kept only each CPU's newest records, so a thread may have run during "
                     "an early wait, and waits that reach past either end are left out");
    return scope_lacks_cpus(scope) || scope->overwrites;
}

/* Whether the recording shows when it ended, give or take a sample. */
static bool shows_end(const OffCpu *off_cpu) {
    const Scope *scope = off_cpu->scope;
    if (scope->noted.end || scope->all_threads)
        return true;
    for (uint32_t i = 0; scope->samples_running && i < off_cpu->tasks->tasks.count; i++) {
        const Task *task = off_cpu->tasks->tasks.at[i];
        if (task->sampled_at[IN_USER_MODE] > task->wait.since && task_is_alive(task))
            return true;
    }
    /* perf stops when its command exits. */
    const Task *command =
        scope->attached.count == 1 ? tasks_find(off_cpu->tasks, scope->attached.at[0]) : NULL;
    return command && command->exited && command->process->life.started;
}

static void add_unfinished(OffCpu *off_cpu, uint64_t end) {
    Tasks *tasks = off_cpu->tasks;
    ThreadList waiting = {0};
    for (uint32_t i = 0; i < tasks->tasks.count; i++) {
        Task *task = tasks->tasks.at[i];
        if (!off_cpu_is_waiting(off_cpu, task) || !task_is_alive(task) ||
            /* perf's off-CPU event omits preempted waits, so they are omitted here too. */
            (off_cpu->measured && task->wait.cause == CAUSE_PREEMPTED))
            continue;
        /* The recording ended some time after its last record, which may be this very switch. */
        off_cpu_add_wait(off_cpu, tasks_thread(tasks, task), &task->wait,
                         MAX(end, task->wait.since + 1));
        list_add(&waiting, (Thread){task->pid, task->tid, task->comm});
    }
    if (!waiting.count || shows_end(off_cpu))
        return;
    g_autofree char *threads = list_text(off_cpu->profile, &waiting);
    profile_warn(off_cpu->profile, WARNING_CODE,
                 "record with `stackyard record --off-cpu`, which notes when perf stops",
                 "%s had not come back to a CPU by the last record. perf does not record when it "
                 "stops, so those waits count only up to there, and may have been far longer",
                 threads);
}

/* A thread without any record was waiting all along, unless it ran unsampled, or exited as perf
 * was attaching. That is unlikely only if no other thread exits. */
static void find_threads_without_records(OffCpu *off_cpu, Interval span) {
    const Scope *scope = off_cpu->scope;
    bool proven =
        scope->samples_running && !off_cpu->tasks->has_exits && span.start && span.start < span.end;
    ThreadList unproven = {0};
    for (uint32_t i = 0; i < scope->attached.count; i++) {
        Task *task = tasks_find(off_cpu->tasks, scope->attached.at[i]);
        if (!task || task->tracked || task->sampled_at[!IN_USER_MODE] ||
            task->sampled_at[IN_USER_MODE] || !task_is_alive(task))
            continue;
        if (proven)
            vec_push(&off_cpu->early, (EarlyWait){tasks_thread(off_cpu->tasks, task), span.end});
        else
            list_add(&unproven, (Thread){task->pid, task->tid, task->comm});
    }
    g_autofree char *threads = list_text(off_cpu->profile, &unproven);
    if (unproven.count)
        profile_warn(off_cpu->profile, WARNING_CODE, BLOCKED_BEFORE_FIX,
                     "%s left no record, as when blocked all along, and no wait is counted",
                     threads);
}

static void add_early(OffCpu *off_cpu, uint64_t start) {
    Profile *profile = off_cpu->profile;
    uint64_t other_samples = profile_sample_count(profile);
    ThreadList stackless = {0};
    for (uint32_t i = 0; i < off_cpu->early.count; i++) {
        const EarlyWait *early = &off_cpu->early.at[i];
        if (early->end <= start)
            continue;
        off_cpu_add_wait(off_cpu, early->thread, &(Wait){.since = start}, early->end);
        list_add(&stackless, profile->threads.at[early->thread]);
    }
    g_autofree char *threads = list_text(profile, &stackless);
    if (stackless.count > other_samples)
        profile_warn(profile, "no-call-stacks", BLOCKED_BEFORE_FIX,
                     "%s began to wait before perf began to record, so those waits hang under "
                     "[no stack]",
                     threads);
}

void open_waits_add(OffCpu *off_cpu, Interval records) {
    const Scope *scope = off_cpu->scope;
    if (warn_of_unseen_switches(off_cpu))
        return;
    Interval span = {records.start, MAX(records.end, scope->noted.end)};
    if (scope->noted.start && (!span.start || scope->noted.start < span.start))
        span.start = scope->noted.start;
    add_unfinished(off_cpu, span.end);
    if (scope->tracks_switches)
        find_threads_without_records(off_cpu, span);
    add_early(off_cpu, span.start);
}
