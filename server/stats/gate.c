#include "server/stats/gate.h"

static bool is_over(const Change *change, double limit) {
    return change->verdict == VERDICT_INCREASE && change->change > limit;
}

static bool lists_caller(const Gate *gate, uint32_t column) {
    for (uint32_t i = 0; i < gate->over.count; i++)
        if (gate->over.at[i].kind == EXCESS_CALLER && gate->over.at[i].column == column)
            return true;
    return false;
}

static void add_excess(Gate *gate, ExcessKind kind, const Change *change, double total) {
    vec_push(&gate->over, (Excess){kind, change->column, total > 0 ? change->change / total : 1});
}

/* At least `wanted`, and over MOST_RUNS_NEEDED if that is not enough. */
static unsigned runs_to_detect(const Judgement *judgement, const Change *change, double limit,
                               unsigned wanted) {
    while (change->level > 0 && wanted <= MOST_RUNS_NEEDED &&
           change_detectable_with(change, judgement->base_runs, judgement->runs, wanted) > limit)
        wanted += 1 + wanted / 32;
    return wanted;
}

Gate gate_of(const Judgement *judgement, double threshold) {
    const Change *total = &judgement->total;
    Gate gate = {GATE_UNKNOWN};
    if (total->verdict == VERDICT_UNKNOWN)
        return gate;
    double limit = threshold * total->before;
    for (uint32_t i = 0; i < judgement->callers.count; i++)
        if (is_over(&judgement->callers.at[i], limit))
            add_excess(&gate, EXCESS_CALLER, &judgement->callers.at[i], total->before);
    unsigned needed = 2;
    gate.functions_settled = true;
    for (uint32_t i = 0; i < judgement->rows.count; i++) {
        const Change *row = &judgement->rows.at[i];
        if (is_over(row, limit) && !lists_caller(&gate, row->cause))
            add_excess(&gate, EXCESS_FUNCTION, row, total->before);
        if (row->verdict != VERDICT_MOVED && row->change + row->margin > limit)
            gate.functions_settled = false;
        needed = runs_to_detect(judgement, row, limit, needed);
    }
    if (is_over(total, limit))
        add_excess(&gate, EXCESS_TOTAL, total, total->before);
    gate.total_settled = total->high <= limit;
    gate.runs_needed = needed > MOST_RUNS_NEEDED ? 0 : needed;
    needed = runs_to_detect(judgement, total, limit, 2);
    gate.total_runs_needed = needed > MOST_RUNS_NEEDED ? 0 : needed;
    gate.verdict = gate.over.count                                ? GATE_FAIL
                   : gate.functions_settled && gate.total_settled ? GATE_PASS
                                                                  : GATE_UNDECIDED;
    return gate;
}

void gate_clear(Gate *gate) {
    vec_clear(&gate->over);
}

double detectable_in_any_function(const Judgement *judgement) {
    double largest = 0;
    for (uint32_t i = 0; i < judgement->rows.count; i++)
        largest = MAX(largest, judgement->rows.at[i].detectable);
    return largest;
}
