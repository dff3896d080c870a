#include "server/host/host_clock.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "decoder/base/cursor.h"
#include "decoder/base/fd.h"

enum {
    EXACT_SLACK = 20000000, /* files are dated by the last timer tick, which may be 10 ms old */
    DRIFT_DIVISOR = 5000,   /* 200 parts per million */
    MOST_READINGS = 3,
};

static int64_t now_on(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * NANOSECONDS + now.tv_nsec : -1;
}

/* No call gives perf's clock, but the kernel dates the record of a mapping with it: here, that of
 * the event's own buffer. Gives how far the wall clock is ahead. */
static bool read_perf_clock(int event, int64_t *lead) {
    size_t page = (size_t)getpagesize();
    int64_t before = now_on(CLOCK_REALTIME);
    uint8_t *buffer = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    int64_t after = now_on(CLOCK_REALTIME);
    if (buffer == MAP_FAILED)
        return false;
    Cursor in = cursor_over(buffer + page, page, G_BYTE_ORDER == G_BIG_ENDIAN);
    cursor_skip(&in, 6);
    cursor_skip(&in, cursor_u16(&in) - UINT64_C(16)); /* the time is the record's last word */
    *lead = after - (int64_t)cursor_u64(&in);
    munmap(buffer, 2 * page);
    return !in.failed && after - before < EXACT_SLACK / 4;
}

static bool measure_perf_clock(int64_t *lead) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .exclude_kernel = 1,
        .mmap_data = 1,
        .sample_id_all = 1,
    };
    if (prctl(PR_GET_SECCOMP) != 0) /* a filter may kill whoever makes the call */
        return false;
    g_auto(Fd) event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    for (int i = 0; event >= 0 && i < MOST_READINGS; i++)
        if (read_perf_clock(event, lead))
            return true;
    return false;
}

static bool date(uint64_t time, int64_t lead, int64_t slack, WallTime *wall) {
    if (!time || time > INT64_MAX / 2)
        return false;
    int64_t age = now_on(CLOCK_REALTIME) - ((int64_t)time + lead);
    *wall = (WallTime){(int64_t)time + lead, slack, MAX(age, 0) / DRIFT_DIVISOR};
    return age >= -CLOCK_SLACK;
}

static bool estimate(int32_t clock, uint64_t time, WallTime *wall) {
    /* perf's own clock counts from about the boot, and is not slewed. */
    int64_t now = now_on(clock < 0 ? CLOCK_MONOTONIC_RAW : clock);
    return now >= 0 &&
           date(time, now_on(CLOCK_REALTIME) - now, clock < 0 ? CLOCK_SLACK : EXACT_SLACK, wall);
}

bool host_clock_measure(int32_t clock, uint64_t time, WallTime *wall) {
    static _Thread_local struct {
        int64_t lead, at;
        bool known;
    } last;
    if (clock < 0 && llabs(now_on(CLOCK_REALTIME) - last.at) > NANOSECONDS) {
        last.known = measure_perf_clock(&last.lead);
        last.at = now_on(CLOCK_REALTIME);
    }
    return clock < 0 && last.known ? date(time, last.lead, EXACT_SLACK, wall)
                                   : estimate(clock, time, wall);
}

bool host_clock_is_long_before(int64_t wall, int32_t clock, uint64_t time) {
    WallTime then;
    return estimate(clock, time, &then) &&
           wall < then.time - 2 * CLOCK_SLACK - now_on(CLOCK_BOOTTIME) / DRIFT_DIVISOR;
}
