#include "decoder/formats/perf/replay/replay.h"

#include "decoder/formats/perf/file/data_source.h"
#include "decoder/formats/perf/replay/measured_waits.h"
#include "decoder/formats/perf/replay/open_waits.h"

void replay_init(Replay *replay, Attrs *attrs, Images *images, const Features *features,
                 FeatureLoader loader, ChunkSink chunks) {
    Profile *profile = images->profile;
    SampleWriter *writer = sample_writer_new(profile, chunks);
    *replay = (Replay){
        .profile = profile,
        .attrs = attrs,
        .images = images,
        .features = features,
        .loader = loader,
        .tasks = tasks_make(images),
        .stacks = stacks_new(images, &replay->tasks.kernel, features, loader),
        .writer = writer,
        .deferred = deferred_make(profile, writer),
        .off_cpu = off_cpu_make(profile, writer, &replay->tasks, &replay->deferred, &replay->scope),
    };
}

void replay_clear(Replay *replay) {
    for (uint32_t i = 0; i < replay->batch_size; i++)
        block_unref(replay->batch_info[i].block);
    g_clear_pointer(&replay->stacks, stacks_free);
    g_clear_pointer(&replay->writer, sample_writer_free);
    tasks_clear(&replay->tasks);
    counters_clear(&replay->counters);
    deferred_clear(&replay->deferred);
    scope_clear(&replay->scope);
    off_cpu_clear(&replay->off_cpu);
    losses_clear(&replay->losses);
}

uint32_t replay_event(Replay *replay, Attr *attr) {
    if (attr->event == NO_INDEX)
        attr->event = vec_push(&replay->profile->events, (Event){0});
    return attr->event;
}

/* A kernel record with its attribute and time. */
typedef struct {
    const Record *record;
    Attr *attr;
    uint64_t time;
} TimedRecord;

static WaitRole role_of(Replay *replay, Attr *attr) {
    if (G_UNLIKELY(attr->wait_role == ROLE_UNKNOWN)) {
        if (off_cpu_needs_name(attr))
            replay->loader.need_features(replay->loader.context);
        attr->wait_role = off_cpu_role(&replay->off_cpu, attr, replay->features);
    }
    return attr->wait_role;
}

/* Tests the values, because `--call-graph dwarf` records these fields for every event. */
static bool is_memory_access(const Sample *sample) {
    const uint64_t *column = sample->column;
    return column[COLUMN_DATA_ADDRESS] || column[COLUMN_LATENCY] ||
           (column[COLUMN_DATA_SOURCE] && data_source_is_known(column[COLUMN_DATA_SOURCE]));
}

static void write_sample(Replay *replay, const PerfSample *sample, Attr *attr, uint32_t thread,
                         OpenStack stack) {
    uint32_t event = replay_event(replay, attr);
    if (G_UNLIKELY(is_memory_access(&sample->kept)))
        replay->profile->events.at[event].has_memory = true;
    uint64_t cookie = 0;
    if (G_UNLIKELY(chain_is_deferred(&sample->chain, &cookie)))
        deferred_hold(&replay->deferred, sample->tid, cookie,
                      sample->mode == MODE_USER && !sample_is_precise(attr, sample),
                      &(ResolvedSample){event, thread, profile_close_stack(replay->profile, stack),
                                        sample->kept});
    else
        sample_writer_add(replay->writer, event, thread, stack, &sample->kept);
}

static void write_group(Replay *replay, PerfSample *sample, const Attr *fired, uint32_t thread,
                        OpenStack stack) {
    counters_read(&replay->counters, replay->attrs, fired, sample);
    for (uint32_t i = 0; i < replay->counters.deltas.count; i++) {
        const CounterDelta *delta = &replay->counters.deltas.at[i];
        sample->kept.column[COLUMN_WEIGHT] = delta->value;
        if (delta->value)
            write_sample(replay, sample, &replay->attrs->list.at[delta->attr], thread, stack);
    }
}

/* Updates the off-CPU state for a sample. Returns its stack, with a [truncated] root if needed. */
static OpenStack track_waits(Replay *replay, Task *task, const StackSample *item) {
    Profile *profile = replay->profile;
    const PerfSample *sample = &item->sample;
    WaitRole role = item->attr->wait_role;
    if (role == ROLE_SWITCH)
        off_cpu_note_switch_sample(&replay->off_cpu, task, item->attr, sample,
                                   profile_close_stack(profile, item->stack));
    if (role == ROLE_WAKE_UP)
        off_cpu_note_wake_up(&replay->off_cpu, sample);
    if (role != ROLE_MEASURED || !measured_wait_is_cut(sample))
        return item->stack;
    replay->cut_wait_time += sample->kept.column[COLUMN_WEIGHT];
    uint32_t root = profile_stack(profile, EMPTY_STACK, profile_truncated_location(profile));
    return (OpenStack){graft_stack(profile, root, item->stack.callers), item->stack.leaf};
}

void replay_flush_batch(Replay *replay) {
    stacks_find(replay->stacks, replay->batch, replay->batch_size);
    for (uint32_t i = 0; i < replay->batch_size; i++) {
        BatchInfo *next = &replay->batch_info[i];
        StackSample *item = &replay->batch[i];
        Attr *attr = item->attr;
        PerfSample *sample = &item->sample;
        OpenStack stack = G_LIKELY(attr->wait_role == ROLE_NONE)
                              ? item->stack
                              : track_waits(replay, next->task, item);
        if (attr_reads_counters(attr))
            write_group(replay, sample, attr, next->thread, stack);
        else
            write_sample(replay, sample, attr, next->thread, stack);
        block_unref(next->block);
    }
    replay->batch_size = 0;
}

static bool apply_sample(Replay *replay, const TimedRecord *timed) {
    Attr *attr = timed->attr;
    BatchInfo *next = &replay->batch_info[replay->batch_size];
    StackSample *item = &replay->batch[replay->batch_size];
    PerfSample *sample = &item->sample;
    if (!sample_parse(attr, timed->record, sample))
        return false;
    sample->kept.column[COLUMN_TIME] = timed->time;
    WaitRole role = role_of(replay, attr);
    if (role == ROLE_MEASURED && !measured_wait_unpack(&replay->tasks, sample))
        return false;
    replay->samples++;
    replay->full_chains += chain_has_frames(&sample->chain, attr->chain_limit);
    Task *task = next->task = tasks_get(&replay->tasks, sample->pid, sample->tid);
    if (role != ROLE_MEASURED) /* the thread was not running at a measured wait's time */
        task->sampled_at[sample->mode == MODE_USER] = timed->time;
    next->thread = tasks_thread(&replay->tasks, task);
    next->block = block_ref(timed->record->block);
    item->attr = attr;
    item->user = task->space;
    /* Such samples cannot be batched: a switch modifies its task, and JIT addresses depend on the
     * time. */
    bool can_batch = role == ROLE_NONE && !task->process->jit;
    if (++replay->batch_size == STACK_BATCH_SIZE || !can_batch)
        replay_flush_batch(replay);
    return true;
}

/* The thread that a record's trailer names, or NULL. */
static Task *task_in_trailer(Replay *replay, const TimedRecord *timed, uint32_t *cpu_plus_one) {
    RecordOrigin origin;
    if (!attr_record_origin(timed->attr, timed->record->body, &origin))
        return NULL;
    *cpu_plus_one = origin.cpu_plus_one;
    return tasks_get(&replay->tasks, origin.pid, origin.tid);
}

static bool apply_deferred_chain(Replay *replay, const TimedRecord *timed) {
    Cursor in = timed->record->body;
    uint64_t cookie = cursor_u64(&in);
    Cursor chain = cursor_take_array(&in, cursor_u64(&in), 8);
    uint32_t cpu = 0;
    Task *task = task_in_trailer(replay, timed, &cpu);
    if (in.failed || !task)
        return false;
    StackSample user = {timed->attr, task->space, {.mode = MODE_USER, .chain = chain}};
    user.stack = whole_stack(EMPTY_STACK);
    if (cursor_left(&chain))
        stacks_find(replay->stacks, &user, 1);
    deferred_complete(&replay->deferred, task->tid, cookie,
                      profile_close_stack(replay->profile, user.stack));
    return true;
}

static bool apply_switch(Replay *replay, const TimedRecord *timed) {
    if (replay->off_cpu.measured) /* the events' names may show otherwise */
        replay->loader.need_features(replay->loader.context);
    uint32_t cpu = 0;
    Task *task = task_in_trailer(replay, timed, &cpu);
    if (task && timed->record->misc & MISC_SWITCH_OUT)
        off_cpu_switch_out(task, timed->time, cpu, timed->record->misc & MISC_SWITCH_PREEMPTED);
    else if (task)
        off_cpu_switch_in(&replay->off_cpu, task, timed->time);
    return true;
}

static bool apply_mmap(Replay *replay, const TimedRecord *timed) {
    return tasks_apply_mmap(&replay->tasks, timed->record, timed->time);
}

static bool apply_comm(Replay *replay, const TimedRecord *timed) {
    return tasks_apply_comm(&replay->tasks, timed->record);
}

static bool apply_fork(Replay *replay, const TimedRecord *timed) {
    return tasks_apply_fork(&replay->tasks, timed->record);
}

static bool apply_exit(Replay *replay, const TimedRecord *timed) {
    return tasks_apply_exit(&replay->tasks, timed->record);
}

static bool apply_ksymbol(Replay *replay, const TimedRecord *timed) {
    return tasks_apply_ksymbol(&replay->tasks, timed->record);
}

static bool apply_loss(Replay *replay, const TimedRecord *timed) {
    return losses_note(&replay->losses, timed->record, timed->time);
}

/* Each returns false if its record is truncated. */
static bool (*const handlers[RECORD_FIRST_OF_TOOL])(Replay *, const TimedRecord *) = {
    [RECORD_SAMPLE] = apply_sample, [RECORD_CALLCHAIN_DEFERRED] = apply_deferred_chain,
    [RECORD_MMAP] = apply_mmap,     [RECORD_MMAP2] = apply_mmap,
    [RECORD_COMM] = apply_comm,     [RECORD_FORK] = apply_fork,
    [RECORD_EXIT] = apply_exit,     [RECORD_KSYMBOL] = apply_ksymbol,
    [RECORD_SWITCH] = apply_switch, [RECORD_SWITCH_CPU_WIDE] = apply_switch,
    [RECORD_LOST] = apply_loss,     [RECORD_LOST_SAMPLES] = apply_loss,
    [RECORD_THROTTLE] = apply_loss, [RECORD_UNTHROTTLE] = apply_loss,
};

bool replay_wants(uint32_t type) {
    return type < G_N_ELEMENTS(handlers) && handlers[type];
}

void replay_record(Replay *replay, const QueuedRecord *queued) {
    if (queued->type != RECORD_SAMPLE) {
        replay_flush_batch(replay);
        replay->last_record = MAX(replay->last_record, queued->time);
    }
    replay_advance(replay, queued->time);
    Record record = {queued->type, queued->misc,
                     cursor_over(queued_record_body(queued), queued->size, replay->big_endian),
                     queued->block};
    TimedRecord timed = {&record, &replay->attrs->list.at[queued->attr], queued->time};
    if (!handlers[record.type](replay, &timed))
        replay->losses.unreadable++;
}

void replay_finish(Replay *replay) {
    replay_flush_batch(replay);
    deferred_flush(&replay->deferred);
    for (uint32_t i = 0; i < replay->attrs->list.count; i++) {
        Attr *attr = &replay->attrs->list.at[i];
        if (attr_measures_waits(attr) && role_of(replay, attr) == ROLE_MEASURED) {
            measured_waits_warn(replay->profile, replay->cut_wait_time, attr->event);
            replay->off_cpu.event_plus_one = attr->event + 1;
            break;
        }
    }
    open_waits_add(&replay->off_cpu,
                   (Interval){replay->images->start_time,
                              MAX(replay->last_record, replay->profile->last_time)});
    deferred_flush(&replay->deferred); /* the user frames of those waits never came */
    sample_writer_finish(replay->writer);
}
