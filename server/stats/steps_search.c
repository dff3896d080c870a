#include "server/stats/steps_search.h"

#include <math.h>

#define CANDIDATE_GAIN 14.0 /* in units of the noise */
#define CLEAR_STRENGTH 1.4
#define RESTLESS_FACTOR 3.0
#define NEVER_RESTLESS 0.17 /* a relative step that always stands out */

enum {
    MOST_CANDIDATES = 200,
    RESTLESS_CANDIDATES = 5,
    RESTLESS_SPACING = 20,
};

typedef struct {
    unsigned at;
    bool is_tested;
    StepEvidence evidence;
} Candidate;

typedef struct {
    Track *track;
    Vec(Candidate) candidates; /* oldest first */
    double least_relative_step;
} Search;

static Split split_of(const Search *search, uint32_t index) {
    const Candidate *at = search->candidates.at;
    return (Split){index ? at[index - 1].at : 0, at[index].at,
                   index + 1 < search->candidates.count ? at[index + 1].at : search->track->runs};
}

typedef struct {
    Split split;
    double gain;
} Best;

static void consider(Best *best, const Track *track, Split split) {
    double gain = split_gain(track, split);
    if (gain > best->gain)
        *best = (Best){split, gain};
}

static Best best_place(const Track *track, Split within) {
    Best best = {within};
    for (unsigned at = within.first + 1; at < within.end; at++)
        consider(&best, track, (Split){within.first, at, within.end});
    return best;
}

/* Binary segmentation. Windows of every size find a level that later returns to the one before. */
static void add_candidates(Search *search, unsigned first, unsigned end, unsigned depth) {
    const Track *track = search->track;
    Best best = best_place(track, (Split){first, first, end});
    for (unsigned reach = LONGEST_SPIKE + 1; reach < (end - first) / 2; reach *= 2)
        for (unsigned at = first + 1; at < end; at += reach / 3)
            consider(&best, track, (Split){at - MIN(reach, at - first), at, MIN(at + reach, end)});
    if (best.gain <= CANDIDATE_GAIN * track_scale(track, track->runs) ||
        search->candidates.count + depth >= MOST_CANDIDATES)
        return;
    unsigned at = best_place(track, best.split).split.at;
    add_candidates(search, first, at, depth + 1);
    vec_push(&search->candidates, (Candidate){at});
    add_candidates(search, at, end, depth + 1);
}

static void retest_around(Search *search, uint32_t index) {
    for (uint32_t i = index ? index - 1 : 0; i <= index + 1 && i < search->candidates.count; i++)
        search->candidates.at[i].is_tested = false;
}

/* Every place among dropped runs fits alike. Those that resemble the earlier level stay with it. */
static unsigned place_among_dropped(const Track *track, Split split) {
    double before = track_level(track, split.first, split.at);
    double after = track_level(track, split.at, split.end);
    unsigned at = split.at;
    while (at + 1 < split.end && track->precision[at] <= 0 &&
           fabs(track->value[at] - before) < fabs(track->value[at] - after))
        at++;
    return at - split.at >= FEWEST_RUNS_AT_A_LEVEL ? at : split.at;
}

static void settle(Search *search, uint32_t index) {
    const Track *track = search->track;
    unsigned at = place_among_dropped(track, best_place(track, split_of(search, index)).split);
    if (at != search->candidates.at[index].at)
        retest_around(search, index);
    search->candidates.at[index].at = at;
}

static void remove_candidate(Search *search, uint32_t index) {
    Candidate *at = search->candidates.at;
    retest_around(search, index);
    memmove(at + index, at + index + 1, (--search->candidates.count - index) * sizeof *at);
    if (index)
        settle(search, index - 1);
    if (index < search->candidates.count)
        settle(search, index);
}

static double rise(const Track *track, Split split) {
    return track_level(track, split.at, split.end) - track_level(track, split.first, split.at);
}

static int ascending(const void *left, const void *right) {
    return ORDER(*(const double *)left, *(const double *)right);
}

/* Where the level moves every few runs, as it may with each build or each night's machine, such
 * moves are the noise, and a step must stand out from them. */
static double least_relative_step(const Search *search) {
    uint32_t count = search->candidates.count;
    if (count < RESTLESS_CANDIDATES || count * RESTLESS_SPACING < search->track->runs)
        return 0;
    double *sizes = search->track->scratch;
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = split_move(search->track, split_of(search, i));
    qsort(sizes, count, sizeof *sizes, ascending);
    return MIN(RESTLESS_FACTOR * sizes[(count - 1) / 2], NEVER_RESTLESS);
}

static Step place_candidate(const Search *search, uint32_t index) {
    return place_step(search->track, split_of(search, index),
                      search->candidates.at[index].evidence);
}

/* Whether the level after a candidate is short or, once its ends are placed, may be. */
static bool is_short(const Search *search, uint32_t index, bool are_tested) {
    Split split = split_of(search, index);
    unsigned runs = search->track->kept[split.end] - search->track->kept[split.at];
    if (!are_tested || runs > 2 * LONGEST_SPIKE)
        return runs <= LONGEST_SPIKE;
    return place_candidate(search, index + 1).earliest <=
           place_candidate(search, index).latest + LONGEST_SPIKE;
}

/* How many runs in a row, from `run` on by `stride`, were dropped for lying beyond `level`. */
static unsigned dropped_beyond(const Track *track, unsigned run, int stride, double level,
                               double direction) {
    unsigned count = 0;
    for (; run < track->runs && track->precision[run] <= 0 &&
           (track->value[run] - level) * direction > 0;
         run += (unsigned)stride)
        count++;
    return count;
}

/* Whether the level after a candidate adjoins a short one that lies further out, as when a fix
 * came in two parts. Together they last too long for a spike. */
static bool adjoins_a_further_level(const Search *search, uint32_t index) {
    const Track *track = search->track;
    Split split = split_of(search, index);
    double level = track_level(track, split.at, split.end), direction = rise(track, split);
    unsigned first = split.at, last = split.end - 1;
    while (first < last && track->precision[first] <= 0)
        first++;
    while (first < last && track->precision[last] <= 0)
        last--;
    return MAX(dropped_beyond(track, first - 1, -1, level, direction),
               dropped_beyond(track, last + 1, 1, level, direction)) >= FEWEST_RUNS_AT_A_LEVEL;
}

/* Drops the runs of one short level that lies above or below both of its neighbours. */
static bool drop_a_spike(Search *search, bool are_tested) {
    for (uint32_t i = 0; i + 1 < search->candidates.count; i++) {
        Split split = split_of(search, i);
        if (rise(search->track, split) * rise(search->track, split_of(search, i + 1)) < 0 &&
            is_short(search, i, are_tested) && !adjoins_a_further_level(search, i)) {
            track_drop(search->track, split.at, split.end);
            remove_candidate(search, i + 1);
            return true;
        }
    }
    return false;
}

static bool takes_back(const Search *search, uint32_t index, uint32_t neighbour) {
    return neighbour < search->candidates.count &&
           search->candidates.at[neighbour].evidence.strength >= CLEAR_STRENGTH &&
           rise(search->track, split_of(search, index)) /
                   rise(search->track, split_of(search, neighbour)) <
               -0.6;
}

/* A clear step makes the one that takes it back likelier, and would be lost with it. */
static double strength_of(const Search *search, uint32_t index) {
    double strength = search->candidates.at[index].evidence.strength;
    if (takes_back(search, index, index - 1) || takes_back(search, index, index + 1))
        strength *= 2;
    if (strength >= 1 && search->least_relative_step > 0)
        return split_move(search->track, split_of(search, index)) / search->least_relative_step;
    return strength;
}

static bool drop_the_weakest(Search *search, Doubt doubt) {
    if (!search->candidates.count)
        return false;
    for (uint32_t i = 0; i < search->candidates.count; i++) {
        Candidate *each = &search->candidates.at[i];
        if (!each->is_tested)
            each->evidence = split_evidence(search->track, split_of(search, i), doubt);
        each->is_tested = true;
    }
    uint32_t weakest = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < search->candidates.count; i++) {
        double strength = strength_of(search, i);
        if (strength < least) {
            least = strength;
            weakest = i;
        }
    }
    if (least < 1)
        remove_candidate(search, weakest);
    return least < 1;
}

Split track_best_split(const Track *track) {
    return best_place(track, (Split){0, 0, track->runs}).split;
}

void track_find_steps(Track *track, Doubt doubt, Steps *steps) {
    Search search = {track};
    track_drop_spikes(track);
    add_candidates(&search, 0, track->runs, 0);
    search.least_relative_step = least_relative_step(&search);
    for (uint32_t i = 0; i < search.candidates.count; i++)
        settle(&search, i);
    while (drop_a_spike(&search, false) || drop_the_weakest(&search, doubt) ||
           drop_a_spike(&search, true))
        continue;
    for (uint32_t i = 0; i < search.candidates.count; i++)
        vec_push(steps, place_candidate(&search, i));
    vec_clear(&search.candidates);
}
