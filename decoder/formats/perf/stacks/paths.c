#include "decoder/formats/perf/stacks/paths.h"

#include "decoder/base/fuzzing.h"
#include "decoder/base/pages.h"

enum {
    FIRST_GUESS_BITS = TABLE_BITS(12, 4),
    LAST_GUESS_BITS = TABLE_BITS(20, 6),
};

void paths_init(Paths *paths, Profile *profile) {
    paths->profile = profile;
    paths->last_depth = 0;
    lossy_init(&paths->guesses, FIRST_GUESS_BITS, LAST_GUESS_BITS);
}

void paths_clear(Paths *paths) {
    lossy_clear(&paths->guesses);
}

static inline uint64_t extend_hash(uint64_t hash, uint32_t location) {
    return (hash + location + 1) * 0x9e3779b97f4a7c15;
}

static inline uint32_t *guess_at(Paths *paths, uint32_t level) {
    return lossy_slot(&paths->guesses, paths->last[level].hash);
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
        uint32_t guess = *guess_at(paths, level), location = paths->last[level].location;
        if (!guess_matches(paths, guess, stack, location)) {
            guess = profile_stack(paths->profile, stack, location);
            *lossy_replace(&paths->guesses, paths->last[level].hash) = guess;
        }
        paths->last[level].stack = stack = guess;
    }
    return stack;
}
