/* Dates a recording's times by this host's wall clock, which is the clock of its files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NANOSECONDS INT64_C(1000000000)
/* How far apart two clocks may date one moment. */
#define CLOCK_SLACK NANOSECONDS

/* In nanoseconds. */
typedef struct {
    int64_t time;  /* Unix */
    int64_t slack; /* the error of reading the clocks and of a file's timestamps */
    int64_t drift; /* how far the clocks may have moved apart since */
} WallTime;

/* `clock` is a clockid_t or PERF_CLOCK, of this boot. False for 0, and for a time that is yet to
 * come, as another boot's may be. Reading perf's own clock takes some milliseconds; a process that
 * may not do so gets an estimate, with a slack of CLOCK_SLACK. */
bool host_clock_measure(int32_t clock, uint64_t time, WallTime *wall);

/* Whether `wall` is so long before `time` that no measurement is needed. */
bool host_clock_is_long_before(int64_t wall, int32_t clock, uint64_t time);
