/* An imaginary service whose pods send a slice every ten seconds, with the kinds of correlation
 * that real slices have. It is read in the cells that the server would choose. */
#pragma once

#include "server/series/layout.h"
#include "server/stats/compare.h"
#include "tests/unit/support/simulation.h"

/* Deviations are those of a logarithm. */
typedef struct {
    double correlation; /* of each drift, from one slice to the next */
    double load;        /* drifts in all functions of all pods */
    double drift;       /* of one function in all pods; it differs among functions by half */
    double own_drift;   /* of one function in one pod */
    double hardware;    /* lasts in all functions of one pod */
    double shard;       /* lasts in one function of one pod */
    double daily;       /* the load's amplitude; every fourth function follows it only by half */
} FleetNoise;

/* Times are seconds. */
typedef struct {
    int start, end;
    int slow_from, slow_to; /* in between, it has the paths' `after` */
} Pod;

typedef struct Fleet Fleet;

/* The program's paths have the samples of one slice. Drift moves once every `tick` seconds, and
 * pods and ranges start and end on those. The program must outlive the result. */
Fleet *fleet_new(const Simulated *program, const FleetNoise *noise, const Pod *pods, unsigned count,
                 int tick, GRand *random);
void fleet_free(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_free)

typedef struct {
    unsigned first_pod, pods;
    int from, to;
} FleetRange;

Comparison *fleet_compare(const Fleet *fleet, FleetRange base, FleetRange candidate, double looks);

/* All of the range's pods in at most `most` steps. The caller clears both results. */
Build fleet_steps(const Fleet *fleet, FleetRange range, unsigned most, Edges *edges);

/* Whether that many events would come by chance at least once in a hundred times, at that rate. */
bool is_plausible(unsigned events, unsigned trials, double rate);
