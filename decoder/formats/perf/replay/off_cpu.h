/* Time spent off the CPU, from context switches. Counting switches would blame whoever switches
 * most, so each wait is weighted by its duration, and is charged to the stack on which the thread
 * left. The part for which the thread was runnable gets an extra marker frame. */
#pragma once

#include "decoder/formats/perf/file/scope.h"
#include "decoder/formats/perf/file/tracepoints.h"
#include "decoder/formats/perf/replay/deferred.h"
#include "decoder/formats/perf/replay/tasks.h"

/* An event's role in measuring waits. */
typedef enum {
    ROLE_UNKNOWN,
    ROLE_NONE,
    ROLE_SWITCH,   /* it fires in a thread that is leaving the CPU */
    ROLE_WAKE_UP,  /* it names a thread that has become runnable */
    ROLE_MEASURED, /* `perf record --off-cpu`: see measured_waits.h */
} WaitRole;

/* A wait that began before the recording did. */
typedef struct {
    uint32_t thread;
    uint64_t end;
} EarlyWait;

/* The state for deriving waits from a recording. */
typedef struct {
    Profile *profile;
    SampleWriter *writer;
    Tasks *tasks;
    Deferred *deferred;
    const Scope *scope;

    bool measured; /* the recording has perf's off-CPU event, which holds the completed waits */
    uint32_t event_plus_one;
    TracepointField next_tid, previous_state, woken_tid;
    bool knows_next_thread; /* sched:sched_switch samples have named the incoming thread */
    Vec(EarlyWait) early;
} OffCpu;

/* Borrows its arguments. */
static inline OffCpu off_cpu_make(Profile *profile, SampleWriter *writer, Tasks *tasks,
                                  Deferred *deferred, const Scope *scope) {
    return (OffCpu){
        .profile = profile, .writer = writer, .tasks = tasks, .deferred = deferred, .scope = scope};
}

void off_cpu_clear(OffCpu *off_cpu);

/* Whether the event's name is needed to determine its role. */
bool off_cpu_needs_name(const Attr *attr);
WaitRole off_cpu_role(OffCpu *off_cpu, const Attr *attr, const Features *features);

void off_cpu_note_switch_sample(OffCpu *off_cpu, Task *task, const Attr *attr,
                                const PerfSample *sample, uint32_t stack);
void off_cpu_note_wake_up(OffCpu *off_cpu, const PerfSample *sample);
void off_cpu_switch_out(Task *task, uint64_t time, uint32_t cpu_plus_one, bool preempted);
void off_cpu_switch_in(OffCpu *off_cpu, Task *task, uint64_t time);

/* Whether the thread has left the CPU, and no record has shown it running since. */
bool off_cpu_is_waiting(const OffCpu *off_cpu, const Task *task);

/* Adds a wait for `thread`, an index into the profile's threads. It must end after it began. */
void off_cpu_add_wait(OffCpu *off_cpu, uint32_t thread, const Wait *wait, uint64_t end);
