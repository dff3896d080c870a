#include "decoder/formats/perf/replay/deferred.h"

enum {
    MAX_PENDING = 1 << 18
};

typedef struct {
    ResolvedSample sample;
    uint64_t cookie;
    bool in_user_mode;
} PendingSample;

typedef struct PendingList {
    Vec(PendingSample) samples;
} PendingList;

static PendingList *list_of(Deferred *deferred, int32_t tid) {
    uint32_t index = index_map_intern(&deferred->by_tid, (uint32_t)tid, 0, deferred->lists.count);
    vec_extend(&deferred->lists, index + 1);
    return &deferred->lists.at[index];
}

void deferred_hold(Deferred *deferred, int32_t tid, uint64_t cookie, bool in_user_mode,
                   const ResolvedSample *sample) {
    if (deferred->pending == MAX_PENDING)
        deferred_flush(deferred);
    PendingList *list = list_of(deferred, tid);
    vec_push(&list->samples, (PendingSample){*sample, cookie, in_user_mode});
    deferred->pending++;
}

uint32_t graft_stack(Profile *profile, uint32_t base, uint32_t top) {
    uint32_t locations[MAX_STACK_DEPTH], depth = 0;
    for (; top != EMPTY_STACK && depth < MAX_STACK_DEPTH; top = profile->stacks.at[top].caller)
        locations[depth++] = profile->stacks.at[top].location;
    while (depth)
        base = profile_stack(profile, base, locations[--depth]);
    return base;
}

static void write_pending(Deferred *deferred, PendingList *list, uint64_t cookie,
                          uint32_t user_stack) {
    for (uint32_t i = 0; i < list->samples.count; i++) {
        PendingSample *pending = &list->samples.at[i];
        ResolvedSample *sample = &pending->sample;
        if (user_stack != EMPTY_STACK && pending->cookie == cookie)
            sample->stack = pending->in_user_mode
                                ? user_stack
                                : graft_stack(deferred->profile, user_stack, sample->stack);
        sample_writer_add(deferred->writer, sample->event, sample->thread,
                          whole_stack(sample->stack), &sample->kept);
    }
    deferred->pending -= list->samples.count;
    vec_clear(&list->samples);
}

void deferred_complete(Deferred *deferred, int32_t tid, uint64_t cookie, uint32_t user_stack) {
    write_pending(deferred, list_of(deferred, tid), cookie, user_stack);
}

void deferred_flush(Deferred *deferred) {
    for (uint32_t i = 0; i < deferred->lists.count; i++)
        write_pending(deferred, &deferred->lists.at[i], 0, EMPTY_STACK);
}

void deferred_clear(Deferred *deferred) {
    for (uint32_t i = 0; i < deferred->lists.count; i++)
        vec_clear(&deferred->lists.at[i].samples);
    vec_clear(&deferred->lists);
    index_map_clear(&deferred->by_tid);
}
