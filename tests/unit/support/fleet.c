#include "tests/unit/support/fleet.h"

#include <math.h>

#include "storage/series/tiers.h"

enum {
    SLICE = 10
};

struct Fleet {
    const Simulated *program;
    Vec(Pod) pods;
    int tick, ticks;
    uint32_t columns;
    float *factors; /* by pod, then tick, then column */
    uint32_t seed;
};

/* A stationary AR(1) process with a deviation of 1. */
static void walk(double *values, int count, double correlation, GRand *random) {
    for (int i = 0; i < count; i++)
        values[i] = i ? correlation * values[i - 1] +
                            sqrt(1 - correlation * correlation) * random_normal(random)
                      : random_normal(random);
}

static float *factor_at(const Fleet *self, unsigned pod, int tick, uint32_t column) {
    return &self->factors[((size_t)pod * self->ticks + tick) * self->columns + column];
}

Fleet *fleet_new(const Simulated *program, const FleetNoise *noise, const Pod *pods, unsigned count,
                 int tick, GRand *random) {
    Fleet *self = g_new(Fleet, 1);
    *self =
        (Fleet){program, .tick = tick, .columns = program->names->len, .seed = g_rand_int(random)};
    g_autofree double *hardware = g_new(double, count);
    for (unsigned pod = 0; pod < count; pod++) {
        vec_push(&self->pods, pods[pod]);
        self->ticks = MAX(self->ticks, pods[pod].end / tick);
        hardware[pod] = noise->hardware * random_normal(random);
    }
    self->factors = g_new0(float, (size_t)count * self->ticks * self->columns);
    g_autofree double *load = g_new0(double, self->ticks), *drift = g_new0(double, self->ticks),
                      *own = g_new0(double, self->ticks);
    double correlation = pow(noise->correlation, (double)tick / SLICE);
    double phase = 2 * G_PI * g_rand_double(random);
    walk(load, self->ticks, correlation, random);
    for (uint32_t column = 1; column < self->columns; column++) {
        double size = noise->drift * exp(0.4 * random_normal(random));
        double daily = noise->daily * (column % 4 ? 1 : 0.5);
        walk(drift, self->ticks, correlation, random);
        for (int at = 0; at < self->ticks; at++)
            drift[at] = exp(noise->load * load[at] + size * drift[at]) *
                        (1 + daily * sin(phase + 2 * G_PI * at * tick / 86400));
        for (unsigned pod = 0; pod < count; pod++) {
            double lasting = exp(hardware[pod] + noise->shard * random_normal(random));
            walk(own, noise->own_drift > 0 ? self->ticks : 0, correlation, random);
            for (int at = pods[pod].start / tick; at < pods[pod].end / tick; at++)
                *factor_at(self, pod, at, column) =
                    (float)(lasting * drift[at] * (1 + noise->own_drift * own[at]));
        }
    }
    return self;
}

void fleet_free(Fleet *fleet) {
    vec_clear(&fleet->pods);
    g_free(fleet->factors);
    g_free(fleet);
}

static SideLayout layout_of(const Fleet *self, FleetRange range) {
    SideLayout side = {range.from * SECOND_MS, range.to * SECOND_MS};
    for (unsigned pod = range.first_pod; pod < range.first_pod + range.pods; pod++) {
        int start = MAX(range.from, self->pods.at[pod].start);
        int length = MAX(MIN(range.to, self->pods.at[pod].end) - start, 0);
        vec_push(&side.series, (Presence){pod, start * SECOND_MS, (start + length) * SECOND_MS,
                                          length * SECOND_MS, length / SLICE});
    }
    return side;
}

/* Fills in the cell's times, and each path's samples. Counts are drawn for the cell as a whole, so
 * two readings of one range share their drift, and their counting noise only if the cells agree. */
static void read_cell(const Fleet *self, const SideLayout *side, ReplicateCell *cell,
                      double *counts) {
    g_autofree double *slices = g_new0(double, 2 * (size_t)self->columns);
    for (uint32_t i = 0; i < side->series.count; i++) {
        unsigned index = side->series.at[i].label_set;
        const Pod *pod = &self->pods.at[index];
        int from = MAX(pod->start, (int)(side->edges.at[cell->batch] / SECOND_MS));
        int to = MIN(pod->end, (int)(side->edges.at[cell->batch + 1] / SECOND_MS));
        if (side->groups.at[i] != cell->group || from >= to)
            continue;
        cell->start = cell->length > 0 ? MIN(cell->start, from) : from;
        cell->end = MAX(cell->end, to);
        cell->length += to - from;
        for (int time = from, next = 0; time < to; time = next) {
            next = MIN(to, (time / self->tick + 1) * self->tick);
            double *sums =
                slices + (time >= pod->slow_from && time < pod->slow_to ? self->columns : 0);
            const float *factors = factor_at(self, index, time / self->tick, 0);
            for (uint32_t column = 0; column < self->columns; column++)
                sums[column] += factors[column] * (double)(next - time) / SLICE;
        }
    }
    g_assert(side->series.at);
    const guint32 seed[] = {self->seed, side->series.at[0].label_set, cell->group,
                            (guint32)cell->start, (guint32)cell->end};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    for (uint32_t i = 1; i < self->program->paths.count; i++) {
        const Path *path = &self->program->paths.at[i];
        counts[i] = random_count(random, COUNT_POISSON,
                                 path->before * slices[path->column] +
                                     path->after * slices[self->columns + path->column]);
    }
}

static void divide_last(Runs *runs, double divisor) {
    Run *run = &runs->at[runs->count - 1];
    run->quantum /= divisor;
    for (uint32_t i = 0; i < run->cells.count; i++)
        run->cells.at[i].value /= divisor;
}

static void read_side(const Fleet *self, const SideLayout *side, bool is_candidate,
                      Experiment *experiment, Replication *replication) {
    ReplicateCells *cells = is_candidate ? &replication->candidate : &replication->base;
    Build *build = is_candidate ? &experiment->candidate : &experiment->base;
    uint32_t paths = self->program->paths.count, batches = side->edges.count - 1;
    g_autofree double *counts = g_new0(double, (size_t)paths *batches * side->group_count);
    for (uint32_t i = 0; i < side->group_count * batches; i++) {
        ReplicateCell cell = {i / batches, i % batches};
        double *own = counts + (size_t)cells->count * paths;
        read_cell(self, side, &cell, own);
        if (!(cell.length > 0))
            continue;
        vec_push(cells, cell);
        experiment_add_run(experiment, self->program, is_candidate, own, true);
        divide_last(&build->self, cell.length);
        divide_last(&build->inclusive, cell.length);
    }
    g_assert(experiment->paths.at);
    g_autofree double *weights = cell_weights(cells, replication->runs);
    for (uint32_t path = 1; path < paths; path++) {
        double mean = 0;
        for (uint32_t i = 0; i < cells->count; i++)
            mean += weights[i] * counts[i * paths + path] / cells->at[i].length / cells->count;
        *(is_candidate ? &experiment->paths.at[path].after : &experiment->paths.at[path].before) =
            mean;
    }
}

/* It has only the columns' names. */
static CallTree *tree_of(const Simulated *program) {
    CallTree *tree = g_new0(CallTree, 1);
    names_init(&tree->names);
    for (uint32_t column = 0; column < program->names->len; column++)
        vec_push(&tree->calls,
                 (Call){.name = names_add_string(&tree->names, program->names->pdata[column])});
    return tree;
}

Comparison *fleet_compare(const Fleet *fleet, FleetRange base, FleetRange candidate, double looks) {
    g_auto(SideLayout) before = layout_of(fleet, base);
    g_auto(SideLayout) after = layout_of(fleet, candidate);
    g_auto(Replication) replication = lay_out(&before, &after);
    replication.looks = looks;
    Comparison *comparison = g_new0(Comparison, 1);
    read_side(fleet, &before, false, &comparison->experiment, &replication);
    read_side(fleet, &after, true, &comparison->experiment, &replication);
    comparison->judgement = judge_replicates(&comparison->experiment, &replication);
    comparison->tree = tree_of(fleet->program);
    return comparison;
}

Build fleet_steps(const Fleet *fleet, FleetRange range, unsigned most, Edges *edges) {
    g_auto(SideLayout) side = layout_of(fleet, range);
    side.edges = equal_steps(side.from, side.to, presences_sum(&side.series), most);
    side.group_count = 1;
    vec_extend(&side.groups, side.series.count);
    g_auto(Experiment) experiment = {0};
    g_auto(Replication) replication = {0};
    read_side(fleet, &side, false, &experiment, &replication);
    Build build = experiment.base;
    *edges = side.edges;
    experiment.base = (Build){0};
    side.edges = (Edges){0};
    return build;
}

bool is_plausible(unsigned events, unsigned trials, double rate) {
    double fewer = 0, log_chance = trials * log1p(-rate);
    for (unsigned k = 0; k < events; k++) {
        fewer += exp(log_chance);
        log_chance += log((trials - k) / (k + 1.0) * rate / (1 - rate));
    }
    return fewer <= 0.99;
}
