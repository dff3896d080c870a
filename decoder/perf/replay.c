#include "decoder/perf/replay.h"

void replay_init(Replay *replay, Attrs *attrs, Images *images, const Features *features,
                 FeatureDemand demand, ChunkSink chunks) {
    *replay = (Replay){
        .profile = images->profile,
        .attrs = attrs,
        .images = images,
        .tasks = {.profile = images->profile, .images = images},
        .writer = sample_writer_new(images->profile, chunks),
    };
    replay->stacks = stacks_new(images, &replay->tasks.kernel, features, demand);
}

void replay_clear(Replay *replay) {
    g_clear_pointer(&replay->stacks, stacks_free);
    g_clear_pointer(&replay->writer, sample_writer_free);
    tasks_clear(&replay->tasks);
}

uint32_t replay_event(Replay *replay, Attr *attr) {
    if (attr->event == NO_INDEX)
        attr->event = vec_push(&replay->profile->events, (Event){0});
    return attr->event;
}

/* A kernel record, and what ordering found out about it. */
typedef struct {
    Record record;
    Attr *attr;
    uint64_t time;
    Cursor trailer;
} Timed;

static bool apply_sample(Replay *replay, const Timed *timed) {
    PerfSample sample;
    if (!sample_parse(timed->attr, timed->record.misc, timed->record.body, &sample))
        return false;
    sample.kept.column[COLUMN_TIME] = timed->time;
    Task *task = tasks_get(&replay->tasks, sample.pid, sample.tid);
    uint32_t stack = stacks_of_sample(replay->stacks, timed->attr, &sample, task->space);
    sample_writer_add(replay->writer, replay_event(replay, timed->attr),
                      tasks_thread(&replay->tasks, task), stack, &sample.kept);
    return true;
}

static bool apply_mmap(Replay *replay, const Timed *timed) {
    return tasks_apply_mmap(&replay->tasks, &timed->record, timed->time);
}

static bool apply_comm(Replay *replay, const Timed *timed) {
    return tasks_apply_comm(&replay->tasks, &timed->record);
}

static bool apply_fork(Replay *replay, const Timed *timed) {
    return tasks_apply_fork(&replay->tasks, &timed->record);
}

static bool apply_ksymbol(Replay *replay, const Timed *timed) {
    return tasks_apply_ksymbol(&replay->tasks, &timed->record);
}

/* Each is false if its record is cut short. */
static bool (*const appliers[RECORD_FIRST_OF_TOOL])(Replay *, const Timed *) = {
    [RECORD_SAMPLE] = apply_sample, [RECORD_MMAP] = apply_mmap, [RECORD_MMAP2] = apply_mmap,
    [RECORD_COMM] = apply_comm,     [RECORD_FORK] = apply_fork, [RECORD_KSYMBOL] = apply_ksymbol,
};

bool replay_wants(uint32_t type) {
    return type < G_N_ELEMENTS(appliers) && appliers[type];
}

void replay_record(void *context, const Record *record, uint32_t attr, uint64_t time) {
    Replay *replay = context;
    Timed timed = {*record, &replay->attrs->list.at[attr], time, record->body};
    if (record->type != RECORD_SAMPLE) {
        size_t size = cursor_left(&record->body);
        cursor_skip(&timed.trailer, size - MIN(size, (size_t)timed.attr->trailer_size));
    }
    if (G_UNLIKELY(!replay->images->start_time))
        replay->images->start_time = time;
    if (!appliers[record->type](replay, &timed))
        replay->losses.unreadable++;
}

void replay_finish(Replay *replay) {
    sample_writer_flush(replay->writer);
}
