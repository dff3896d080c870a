#include "decoder/formats/perf/replay/measured_waits.h"

#include "decoder/model/health/health.h"
#include "decoder/model/waits.h"

enum {
    BPF_STACK_LIMIT = 32
};

/* Scores how well the recorded threads confirm that `tid` belongs to process `pid`. */
static int match_score(const Tasks *tasks, int32_t pid, int32_t tid) {
    const Task *thread = tasks_find(tasks, tid), *leader = tasks_find(tasks, pid);
    return 2 * (thread && thread->pid == pid) + (leader && leader->pid == pid);
}

/* perf packs both ids into one u64, and which half is which depends on its release, on the byte
 * order, and on whether the sample is one long wait or a total. */
static bool has_swapped_ids(const Tasks *tasks, const PerfSample *sample) {
    int as_read = match_score(tasks, sample->pid, sample->tid);
    int swapped = match_score(tasks, sample->tid, sample->pid);
    if (as_read != swapped)
        return swapped > as_read;
    if (sample->kept.column[COLUMN_TIME] >= FIRST_FALSE_TIME)
        return sample->chain.big_endian; /* a total has the process in the low half */
    return sample->pid > sample->tid;    /* a process is older than its other threads */
}

bool measured_wait_unpack(const Tasks *tasks, PerfSample *sample) {
    sample->mode = MODE_USER;
    Cursor in = sample->raw;
    if (cursor_left(&in)) {
        sample->pid = (int32_t)cursor_u32(&in);
        sample->tid = (int32_t)cursor_u32(&in);
        sample->kept.column[COLUMN_WEIGHT] = cursor_u64(&in);
        sample->chain = cursor_take_array(&in, cursor_u64(&in), 8);
        sample->abi = 0;
        if (in.failed)
            return false;
    }
    if (has_swapped_ids(tasks, sample)) {
        int32_t pid = sample->tid;
        sample->tid = sample->pid;
        sample->pid = pid;
    }
    return true;
}

bool measured_wait_is_cut(const PerfSample *sample) {
    return cursor_left(&sample->chain) / 8 == 1 + BPF_STACK_LIMIT; /* after the user marker */
}

void measured_waits_warn(Profile *profile, uint64_t cut_time, uint32_t event) {
    uint64_t total = profile->events.at[event].weight;
    if (is_worth_a_warning(cut_time, total))
        profile_warn(profile, "cut-stacks",
                     "no option raises that limit; record with `stackyard record --off-cpu`, or "
                     "with `-e context-switches/period=1/ --switch-events` in place of --off-cpu",
                     "%s of the off-CPU time has a stack that ends at the limit of `perf record "
                     "--off-cpu`, %d frames; it hangs under [truncated]",
                     percent_of(cut_time, total).text, BPF_STACK_LIMIT);
}
