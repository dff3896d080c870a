#include "decoder/formats/perf/stacks/paths.h"

#include "decoder/base/pages.h"

static inline uint64_t extend_hash(uint64_t hash, uint32_t location) {
    return (hash + location + 1) * 0x9e3779b97f4a7c15;
}

static inline uint32_t slot_of(uint64_t hash) {
    return (uint32_t)(hash >> (64 - GUESS_BITS));
}

static inline uint32_t *guess_at(Paths *paths, uint32_t level) {
    return &paths->guesses[slot_of(paths->last[level].hash)];
}

static inline bool guess_matches(const Paths *paths, uint32_t guess, uint32_t caller,
                                 uint32_t location) {
    const Stack *row = &paths->profile->stacks.at[guess];
    return guess != EMPTY_STACK && row->caller == caller && row->location == location;
}

uint32_t paths_intern(Paths *paths, const uint32_t *locations, uint32_t depth) {
    uint32_t shared = 0;
    while (shared < MIN(depth, paths->last_depth) &&
           paths->last[shared].location == locations[depth - 1 - shared])
        shared++;
    uint32_t stack = shared ? paths->last[shared - 1].stack : EMPTY_STACK;
    if (shared == depth)
        return stack;

    paths->last_depth = depth;
    uint64_t hash = shared ? paths->last[shared - 1].hash : 0;
    for (uint32_t level = shared; level < depth; level++) {
        uint32_t location = paths->last[level].location = locations[depth - 1 - level];
        paths->last[level].hash = hash = extend_hash(hash, location);
        prefetch_line(guess_at(paths, level));
    }
    for (uint32_t level = shared; level < depth; level++)
        prefetch_line(&paths->profile->stacks.at[*guess_at(paths, level)]);
    for (uint32_t level = shared; level < depth; level++) {
        uint32_t *guess = guess_at(paths, level), location = paths->last[level].location;
        if (!guess_matches(paths, *guess, stack, location))
            *guess = profile_stack(paths->profile, stack, location);
        paths->last[level].stack = stack = *guess;
    }
    return stack;
}

static void prefetch_guesses(const Paths *paths, ShortPath *path) {
    uint64_t hash = 0;
    for (uint32_t i = path->depth; i-- > 0;) {
        hash = extend_hash(hash, path->locations[i]);
        prefetch_line(&paths->guesses[path->slots[i] = slot_of(hash)]);
    }
}

static void prefetch_guessed_rows(const Paths *paths, const ShortPath *path) {
    for (uint32_t i = path->depth; i-- > 0;)
        prefetch_line(&paths->profile->stacks.at[paths->guesses[path->slots[i]]]);
}

/* Prefetches the index slot for the first frame whose guess is wrong. */
static void prefetch_index_slot(const Paths *paths, const ShortPath *path) {
    uint32_t stack = EMPTY_STACK;
    for (uint32_t i = path->depth; i-- > 0;) {
        uint32_t guess = paths->guesses[path->slots[i]];
        if (!guess_matches(paths, guess, stack, path->locations[i])) {
            profile_prefetch_stack(paths->profile, stack, path->locations[i]);
            return;
        }
        stack = guess;
    }
}

void paths_prefetch(const Paths *paths, ShortPath *batch, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        prefetch_guesses(paths, &batch[i]);
    for (uint32_t i = 0; i < count; i++)
        prefetch_guessed_rows(paths, &batch[i]);
    for (uint32_t i = 0; i < count; i++)
        prefetch_index_slot(paths, &batch[i]);
}
