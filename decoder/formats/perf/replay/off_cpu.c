#include "decoder/formats/perf/replay/off_cpu.h"

#include "decoder/formats/perf/stacks/chain.h"
#include "decoder/model/events.h"

#define NO_STACK_FUNCTION "[no stack]"

/* Bits of sched_switch's prev_state. A thread with none of the low ones is runnable. */
enum {
    STATE_NOT_RUNNABLE = 0xff,
    STATE_DEAD_OR_ZOMBIE = 0x30
};

void off_cpu_clear(OffCpu *off_cpu) {
    vec_clear(&off_cpu->early);
}

bool off_cpu_needs_name(const Attr *attr) {
    return attr->type == TYPE_TRACEPOINT || attr_is_software(attr, SOFTWARE_BPF_OUTPUT);
}

WaitRole off_cpu_role(OffCpu *off_cpu, const Attr *attr, const Features *features) {
    if (attr_is_software(attr, SOFTWARE_CONTEXT_SWITCHES))
        return ROLE_SWITCH;
    if (attr_measures_waits(attr)) {
        off_cpu->profile->events.at[attr->event].name =
            profile_name(off_cpu->profile, OFF_CPU_EVENT);
        return ROLE_MEASURED;
    }
    if (attr->type != TYPE_TRACEPOINT)
        return ROLE_NONE;
    Cursor tracing = features_body(features, FEATURE_TRACING_DATA);
    g_autofree char *name = tracepoint_name(tracing, attr->config);
    if (g_strcmp0(name, "sched:sched_waking") == 0 || g_strcmp0(name, "sched:sched_wakeup") == 0) {
        off_cpu->woken_tid = tracepoint_field(tracing, attr->config, "pid");
        return ROLE_WAKE_UP;
    }
    if (!g_str_has_prefix(name ? name : (attr->name ? attr->name : ""), "sched:sched_switch"))
        return ROLE_NONE;
    off_cpu->next_tid = tracepoint_field(tracing, attr->config, "next_pid");
    off_cpu->previous_state = tracepoint_field(tracing, attr->config, "prev_state");
    return ROLE_SWITCH;
}

static uint32_t event_of_waits(OffCpu *off_cpu) {
    Profile *profile = off_cpu->profile;
    if (!off_cpu->event_plus_one) {
        Event event = {.recorded_name = profile_name(profile, OFF_CPU_EVENT)};
        off_cpu->event_plus_one = 1 + vec_push(&profile->events, event);
    }
    return off_cpu->event_plus_one - 1;
}

static uint32_t add_marker(Profile *profile, uint32_t stack, const char *name) {
    Function marker = {.name = profile_name(profile, name)};
    Frame frame = {.function = profile_function(profile, marker)};
    return profile_stack(profile, stack, profile_named_location(profile, frame));
}

/* `marker` is NULL for time spent blocked. */
static void add_part(OffCpu *off_cpu, uint32_t thread, const Wait *wait, Interval part,
                     const char *marker) {
    Profile *profile = off_cpu->profile;
    if (part.start == part.end)
        return;
    uint32_t stack = wait->stack == EMPTY_STACK
                         ? add_marker(profile, EMPTY_STACK, NO_STACK_FUNCTION)
                         : wait->stack;
    ResolvedSample sample = {
        .event = event_of_waits(off_cpu),
        .thread = thread,
        .stack = marker ? add_marker(profile, stack, marker) : stack,
        .kept.column = {[COLUMN_TIME] = off_cpu->measured ? part.end : part.start,
                        [COLUMN_WEIGHT] = part.end - part.start,
                        [COLUMN_CPU] = wait->cpu_plus_one},
    };
    if (wait->cookie)
        deferred_hold(off_cpu->deferred, profile->threads.at[thread].tid, wait->cookie, false,
                      &sample);
    else
        sample_writer_add(off_cpu->writer, sample.event, thread, whole_stack(sample.stack),
                          &sample.kept);
}

void off_cpu_add_wait(OffCpu *off_cpu, uint32_t thread, const Wait *wait, uint64_t end) {
    if (wait->cause == CAUSE_PREEMPTED) {
        add_part(off_cpu, thread, wait, (Interval){wait->since, end}, PREEMPTED_FUNCTION);
        return;
    }
    uint64_t woken = wait->woken ? CLAMP(wait->woken, wait->since, end) : end;
    add_part(off_cpu, thread, wait, (Interval){wait->since, woken}, NULL);
    add_part(off_cpu, thread, wait, (Interval){woken, end}, RUN_QUEUE_FUNCTION);
}

/* Thread 0 is each CPU's idle task, and -1 one that has exited. A sample in user mode shows that a
 * switch was lost; one in the kernel may have been taken in the middle of the switch. */
static bool may_have_waited(const Task *task, uint64_t since) {
    return task->tid > 0 && task->sampled_at[IN_USER_MODE] <= since;
}

bool off_cpu_is_waiting(const OffCpu *off_cpu, const Task *task) {
    const Wait *wait = &task->wait;
    return wait->since && (wait->confirmed || off_cpu->knows_next_thread) &&
           may_have_waited(task, wait->since);
}

void off_cpu_switch_in(OffCpu *off_cpu, Task *task, uint64_t time) {
    Wait wait = task->wait;
    bool is_first = !task->tracked;
    task->wait = (Wait){0};
    task->tracked = true;
    if (off_cpu->measured || time <= wait.since || !may_have_waited(task, wait.since))
        return;
    if (wait.since)
        off_cpu_add_wait(off_cpu, tasks_thread(off_cpu->tasks, task), &wait, time);
    else if (is_first && task->comm && scope_has_thread(off_cpu->scope, task->tid))
        vec_push(&off_cpu->early, (EarlyWait){tasks_thread(off_cpu->tasks, task), time});
}

void off_cpu_switch_out(Task *task, uint64_t time, uint32_t cpu_plus_one, bool preempted) {
    Wait *wait = &task->wait;
    if (wait->confirmed) /* records were lost, so the stack belongs to an earlier switch */
        *wait = (Wait){0};
    wait->since = time;
    wait->cpu_plus_one = cpu_plus_one;
    wait->confirmed = task->tracked = true;
    if (wait->cause == CAUSE_UNKNOWN)
        wait->cause = preempted ? CAUSE_PREEMPTED : CAUSE_BLOCKED;
}

void off_cpu_note_switch_sample(OffCpu *off_cpu, Task *task, const Attr *attr,
                                const PerfSample *sample, uint32_t stack) {
    uint64_t time = sample->kept.column[COLUMN_TIME], state = 0, next = 0;
    task->wait = (Wait){time, stack, (uint32_t)sample->kept.column[COLUMN_CPU]};
    task->tracked = true;
    chain_is_deferred(&sample->chain, &task->wait.cookie);
    if (attr->type != TYPE_TRACEPOINT)
        return;
    if (tracepoint_read(sample->raw, off_cpu->previous_state, &state)) {
        task->wait.cause = state & STATE_NOT_RUNNABLE ? CAUSE_BLOCKED : CAUSE_PREEMPTED;
        task->exited |= (state & STATE_DEAD_OR_ZOMBIE) != 0;
    }
    /* Without switch records, only a sample of every switch on the system shows which thread
     * resumes. */
    bool sees_every_switch =
        off_cpu->scope->all_threads && !attr->by_frequency && attr->period == 1;
    if (sees_every_switch && tracepoint_read(sample->raw, off_cpu->next_tid, &next)) {
        off_cpu->knows_next_thread = true;
        off_cpu_switch_in(off_cpu, tasks_get(off_cpu->tasks, -1, (int32_t)next), time);
    }
}

void off_cpu_note_wake_up(OffCpu *off_cpu, const PerfSample *sample) {
    uint64_t tid = 0;
    if (!tracepoint_read(sample->raw, off_cpu->woken_tid, &tid))
        return;
    Task *task = tasks_find(off_cpu->tasks, (int32_t)tid);
    if (task && task->wait.since && !task->wait.woken)
        task->wait.woken = sample->kept.column[COLUMN_TIME];
}
