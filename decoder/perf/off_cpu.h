/* Time spent off the CPU. Counting switches would blame whoever switches most, so each wait weighs
 * its length, and is charged to the stack on which the thread left. */
#pragma once

#include "decoder/perf/deferred.h"
#include "decoder/perf/features.h"
#include "decoder/perf/sample.h"
#include "decoder/perf/tasks.h"

/* What an event has to do with waiting. */
typedef enum {
    ROLE_UNKNOWN,
    ROLE_NONE,
    ROLE_SWITCH,   /* it fires in a thread that is leaving the CPU */
    ROLE_MEASURED, /* `perf record --off-cpu`: its periods are the waits */
} WaitRole;

/* Set the first four members and zero the rest. */
typedef struct {
    Profile *profile;
    SampleWriter *writer;
    Tasks *tasks;
    Deferred *deferred;

    bool measured;    /* the recording has its own event, so derive none */
    bool all_threads; /* it covers the whole system, so every switch is seen */
    uint32_t event_and_one;
    uint32_t next_tid_at; /* in the data of sched:sched_switch; 0 if unknown */
} OffCpu;

/* Whether telling this event's role takes its name. */
bool off_cpu_needs_name(const Attr *attr);
WaitRole off_cpu_role(OffCpu *off_cpu, const Attr *attr, const Features *features);

/* Newer perf puts the thread, the wait and the stack of a measured sample in its raw data. Its
 * totals at exit carry false times. False if the data is cut short. */
bool off_cpu_unpack_measured(PerfSample *sample);

void off_cpu_note_switch_sample(OffCpu *off_cpu, Task *task, const Attr *attr,
                                const PerfSample *sample, uint32_t stack);
void off_cpu_switch_out(Task *task, uint64_t time, uint32_t cpu_and_one);
void off_cpu_switch_in(OffCpu *off_cpu, Task *task, uint64_t time);
