#include "decoder/perf/off_cpu.h"

#include "decoder/perf/tracepoints.h"
#include "decoder/profile/events.h"

#define NO_STACK_FUNCTION "[no stack]"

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
    if (!g_str_has_prefix(name ? name : (attr->name ? attr->name : ""), "sched:sched_switch"))
        return ROLE_NONE;
    off_cpu->next_tid_at = tracepoint_field_offset(tracing, attr->config, "next_pid");
    return ROLE_SWITCH;
}

bool off_cpu_unpack_measured(PerfSample *sample) {
    sample->mode = MODE_USER;
    Cursor in = sample->raw;
    if (!cursor_left(&in))
        return true;
    sample->pid = (int32_t)cursor_u32(&in);
    sample->tid = (int32_t)cursor_u32(&in);
    sample->kept.column[COLUMN_WEIGHT] = cursor_u64(&in);
    sample->chain = cursor_take_array(&in, cursor_u64(&in), 8);
    sample->abi = 0;
    return !in.failed;
}

static uint32_t derived_event(OffCpu *off_cpu) {
    Profile *profile = off_cpu->profile;
    if (!off_cpu->event_and_one) {
        Event event = {.recorded_name = profile_name(profile, OFF_CPU_EVENT)};
        off_cpu->event_and_one = 1 + vec_push(&profile->events, event);
    }
    return off_cpu->event_and_one - 1;
}

static uint32_t stand_in_stack(Profile *profile) {
    Function marker = {.name = profile_name(profile, NO_STACK_FUNCTION)};
    Frame frame = {.function = profile_function(profile, marker)};
    return profile_stack(profile, EMPTY_STACK, profile_named_location(profile, frame));
}

void off_cpu_switch_in(OffCpu *off_cpu, Task *task, uint64_t time) {
    Wait wait = task->wait;
    task->wait = (Wait){0};
    /* Thread 0 is each CPU's idle task, and -1 one that has exited. */
    if (!wait.since || time <= wait.since || task->tid <= 0 || off_cpu->measured)
        return;
    Resolved sample = {
        .event = derived_event(off_cpu),
        .thread = tasks_thread(off_cpu->tasks, task),
        .stack = wait.stack == EMPTY_STACK ? stand_in_stack(off_cpu->profile) : wait.stack,
        .kept.column = {[COLUMN_TIME] = wait.since,
                        [COLUMN_WEIGHT] = time - wait.since,
                        [COLUMN_CPU] = wait.cpu_and_one},
    };
    if (wait.cookie)
        deferred_hold(off_cpu->deferred, task->tid, wait.cookie, false, &sample);
    else
        sample_writer_add(off_cpu->writer, sample.event, sample.thread, whole_stack(sample.stack),
                          &sample.kept);
}

void off_cpu_switch_out(Task *task, uint64_t time, uint32_t cpu_and_one) {
    /* A second departure in a row means that records were lost, and the stack is the first one's.
     */
    Wait sampled = task->wait.confirmed ? (Wait){0} : task->wait;
    task->wait = (Wait){time, sampled.stack, cpu_and_one, .confirmed = true, sampled.cookie};
}

void off_cpu_note_switch_sample(OffCpu *off_cpu, Task *task, const Attr *attr,
                                const PerfSample *sample, uint32_t stack) {
    uint64_t time = sample->kept.column[COLUMN_TIME];
    task->wait = (Wait){time, stack, (uint32_t)sample->kept.column[COLUMN_CPU], .confirmed = false};
    sample_cookie(sample, &task->wait.cookie);

    /* Without switch records, only a sample of every switch on the system shows who comes back. */
    bool sees_every_switch = off_cpu->all_threads && !attr->by_frequency && attr->period == 1;
    if (attr->type != TYPE_TRACEPOINT || !off_cpu->next_tid_at || !sees_every_switch)
        return;
    Cursor data = sample->raw;
    cursor_skip(&data, off_cpu->next_tid_at);
    int32_t next = (int32_t)cursor_u32(&data);
    if (!data.failed)
        off_cpu_switch_in(off_cpu, tasks_get(off_cpu->tasks, -1, next), time);
}
