#include "server/query/matrix.h"

static int by_column(const void *key, const void *cell) {
    return ORDER(*(const uint32_t *)key, ((const Cell *)cell)->column);
}

double run_value(const Run *run, uint32_t column) {
    const Cell *found = run->cells.count ? bsearch(&column, run->cells.at, run->cells.count,
                                                   sizeof *found, by_column)
                                         : NULL;
    return found ? found->value : 0;
}

void runs_clear(Runs *runs) {
    for (uint32_t i = 0; i < runs->count; i++)
        vec_clear(&runs->at[i].cells);
    vec_clear(runs);
}

void build_clear(Build *build) {
    runs_clear(&build->self);
    runs_clear(&build->inclusive);
}

void experiment_clear(Experiment *experiment) {
    build_clear(&experiment->base);
    build_clear(&experiment->candidate);
    vec_clear(&experiment->paths);
}
