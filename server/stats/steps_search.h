/* Finds the lasting steps of one function. */
#pragma once

#include "server/stats/steps_place.h"

typedef Vec(Step) Steps;

/* Of all its runs. Its `at` is 0 if no place gains anything. */
Split track_best_split(const Track *track);

/* Appends the steps of the loaded track, oldest first, and leaves its spikes marked. The caller
 * sets their columns. */
void track_find_steps(Track *track, Doubt doubt, Steps *steps);
