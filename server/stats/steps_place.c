#include "server/stats/steps_place.h"

#include <math.h>

/* By how much twice a place's log-likelihood may fall short of the best. */
#define PLAUSIBLE_LOSS 10.0
#define CONCEIVABLE_LOSS 22.0

#define TAIL_FREEDOM 15.0

/* Minus twice the log-likelihood of a run at that level. Spikes count too, since next to a step
 * one may be its first run, so the noise is Student's. */
static double misfit(const Track *track, unsigned run, double level, double scale) {
    double value = track->value[run],
           variance = scale * track_variance(track, (value + 2 * level) / 3);
    double precision = track->precision[run] > 0 ? track->precision[run] : 1;
    return (TAIL_FREEDOM + 1) * log1p(pow(value - level, 2) * precision / variance / TAIL_FREEDOM);
}

Step place_step(const Track *track, Split split, StepEvidence evidence) {
    Step step = {.split = split,
                 .before = track_level(track, split.first, split.at),
                 .after = track_level(track, split.at, split.end),
                 .standard_error = evidence.standard_error};
    double *cost = track->scratch;
    cost[split.first] = 0;
    for (unsigned run = split.first; run + 1 < split.end; run++)
        cost[run + 1] = cost[run] + misfit(track, run, step.before, evidence.scale) -
                        misfit(track, run, step.after, evidence.scale);
    for (unsigned at = split.first + FEWEST_RUNS_AT_A_LEVEL;
         at + FEWEST_RUNS_AT_A_LEVEL <= split.end; at++)
        step.split.at = cost[at] < cost[step.split.at] ? at : step.split.at;
    step.earliest = step.latest = step.loose_earliest = step.loose_latest = step.split.at;
    for (unsigned at = split.first + 1; at < split.end; at++) {
        if (cost[at] - cost[step.split.at] <= PLAUSIBLE_LOSS) {
            step.earliest = MIN(step.earliest, at);
            step.latest = MAX(step.latest, at);
        }
        if (cost[at] - cost[step.split.at] <= CONCEIVABLE_LOSS) {
            step.loose_earliest = MIN(step.loose_earliest, at);
            step.loose_latest = MAX(step.loose_latest, at);
        }
    }
    return step;
}
