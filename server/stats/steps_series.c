#include "server/stats/steps_series.h"

#include <math.h>

#include "decoder/base/hash.h"

/* The scan picks the best of all places, which are about this many independent ones. */
#define LOOKS_OF_A_SCAN 10.0

enum {
    MOST_PLACES = 24
};

DenseRuns dense_runs_of(const Build *build, uint32_t columns) {
    DenseRuns self = {0};
    columns = MAX(columns, 1);
    size_t room = build->self.count;
    self.values = g_new0(float, 2 * room * columns + 1);
    self.columns = g_new(float *, 2 * (size_t)columns);
    self.quanta = g_new(double, room + 1);
    for (size_t i = 0; i < 2 * (size_t)columns; i++)
        self.columns[i] = self.values + i * room;
    for (uint32_t i = 0; i < build->self.count; i++) {
        const Run *kinds[] = {&build->self.at[i], &build->inclusive.at[i]};
        if (!(run_value(kinds[0], TOTAL_COLUMN) > 0))
            continue;
        uint32_t run = vec_push(&self.profiles, kinds[0]->profile);
        self.quanta[run] = kinds[0]->cells.at[0].value / kinds[0]->cells.at[0].samples;
        for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
            for (uint32_t k = 0; k < kinds[kind]->cells.count; k++)
                self.columns[kind * columns + kinds[kind]->cells.at[k].column][run] =
                    (float)kinds[kind]->cells.at[k].value;
    }
    self.matrix = (RunMatrix){self.profiles.count, columns, self.columns, self.columns + columns,
                              self.quanta};
    return self;
}

void dense_runs_clear(DenseRuns *runs) {
    vec_clear(&runs->profiles);
    g_free(runs->values);
    g_free((void *)runs->columns);
    g_free(runs->quanta);
}

typedef struct {
    Transition transition;
    double looks;
} Proposal;

typedef Vec(Proposal) Proposals;

static bool are_apart(Transition a, Transition b) {
    return a.latest + FEWEST_RUNS_AT_A_LEVEL <= b.earliest ||
           b.latest + FEWEST_RUNS_AT_A_LEVEL <= a.earliest;
}

/* It is passed over if it is too near to an earlier one to be compared by itself. */
static void propose(Proposals *all, Proposal proposal, unsigned *uncompared) {
    for (uint32_t i = 0; i < all->count; i++)
        if (!are_apart(all->at[i].transition, proposal.transition))
            return;
    if (all->count < MOST_PLACES)
        vec_push(all, proposal);
    else
        ++*uncompared;
}

/* Rollouts that follow each other too closely to be told apart become one. */
static Transitions joined(const Transitions *rollouts) {
    Transitions all = {0};
    for (uint32_t i = 0; i < rollouts->count; i++) {
        Transition *last = all.count ? &all.at[all.count - 1] : NULL;
        if (last && !are_apart(*last, rollouts->at[i]) &&
            last->latest - last->earliest <= LONGEST_SPIKE)
            last->latest = MAX(last->latest, rollouts->at[i].latest);
        else
            vec_push(&all, rollouts->at[i]);
    }
    return all;
}

static int by_size_descending(const void *left, const void *right) {
    const StepGroup *a = left, *b = right;
    int order =
        ORDER(a->steps.at[0]->column == TOTAL_COLUMN, b->steps.at[0]->column == TOTAL_COLUMN);
    return order ? order : ORDER(b->size, a->size);
}

static int by_time(const void *left, const void *right) {
    return ORDER(((const Proposal *)left)->transition.at, ((const Proposal *)right)->transition.at);
}

/* The rollout that a step belongs to, or NULL. */
static const Transition *rollout_at(const Transitions *rollouts, Transition step) {
    for (uint32_t i = 0; i < rollouts->count; i++)
        if (step.earliest <= rollouts->at[i].latest + 1 &&
            rollouts->at[i].earliest <= step.latest + 1)
            return &rollouts->at[i];
    return NULL;
}

/* The scan's steps come first, largest first, and then the other rollouts, newest first. */
static Proposals proposals_of(const Scan *scan, const SeriesSource *source, unsigned *uncompared) {
    Proposals all = {0};
    Transitions rollouts = joined(&source->rollouts);
    double looks = MIN(rollouts.count, MOST_PLACES);
    g_auto(StepGroups) groups = group_steps(scan);
    vec_sort(&groups, by_size_descending);
    for (uint32_t i = 0; i < groups.count; i++) {
        const Step *lead = groups.at[i].steps.at[0];
        Transition step = {lead->earliest, lead->split.at, lead->latest};
        const Transition *rollout = rollout_at(&rollouts, step);
        if (rollout)
            propose(&all, (Proposal){*rollout, looks}, uncompared);
        else if (lead->column != TOTAL_COLUMN || !rollouts.count)
            propose(&all, (Proposal){step, LOOKS_OF_A_SCAN}, uncompared);
    }
    for (uint32_t i = rollouts.count; i-- > 0;)
        propose(&all, (Proposal){rollouts.at[i], looks}, uncompared);
    for (uint32_t i = 0; i < groups.count && rollouts.count; i++) {
        const Step *lead = groups.at[i].steps.at[0];
        Transition step = {lead->earliest, lead->split.at, lead->latest};
        if (lead->column == TOTAL_COLUMN && !rollout_at(&rollouts, step))
            propose(&all, (Proposal){step, LOOKS_OF_A_SCAN}, uncompared);
    }
    vec_clear(&rollouts);
    vec_sort(&all, by_time);
    return all;
}

/* One place's comparison. */
typedef struct {
    const Comparison *comparison;
    GHashTable *column_of_name;
    Transition transition;
    RunRange before, after;
} Compared;

static uint32_t scanned_column(const Compared *self, uint32_t compared) {
    return compared ? GPOINTER_TO_UINT(g_hash_table_lookup(
                          self->column_of_name, comparison_name(self->comparison, compared)))
                    : TOTAL_COLUMN;
}

static Levels levels_of(const Compared *self, const Change *change) {
    return (Levels){scanned_column(self, change->column), change->before, change->after,
                    change->change};
}

static RunChoice choice_of(RunRange range) {
    RunChoice choice = {range.end - range.first};
    for (unsigned i = 0; i < choice.count; i++)
        choice.runs[i] = range.end - 1 - i;
    return choice;
}

static Finding finding_of(const Compared *self, const Change *change, bool is_inclusive) {
    double total = self->comparison->judgement.total.before;
    return (Finding){levels_of(self, change),
                     is_inclusive,
                     scanned_column(self, change->moved_with),
                     {self->before.first, self->transition.at, self->after.end},
                     self->before.end - self->before.first,
                     self->after.end - self->after.first,
                     self->transition.earliest,
                     self->transition.latest,
                     {choice_of(self->before), choice_of(self->after)},
                     change->change / total,
                     change->standard_error / total};
}

static void add_findings(const Compared *self, Findings *findings) {
    const Judgement *judgement = &self->comparison->judgement;
    const Changes *rows = &judgement->rows, *callers = &judgement->callers;
    double explained = 0;
    for (uint32_t i = 0; i < callers->count; i++) {
        Finding finding = finding_of(self, &callers->at[i], true);
        for (uint32_t k = 0; k < rows->count; k++)
            if (is_change(rows->at[k].verdict) && rows->at[k].cause == callers->at[i].column)
                vec_push(&finding.functions, levels_of(self, &rows->at[k]));
        vec_push(findings, finding);
        explained += callers->at[i].change;
    }
    for (uint32_t i = 0; i < rows->count; i++) {
        if (is_change(rows->at[i].verdict) && !rows->at[i].cause) {
            vec_push(findings, finding_of(self, &rows->at[i], false));
            explained += rows->at[i].change;
        }
    }
    if (is_change(judgement->total.verdict) && explained / judgement->total.change < 0.5)
        vec_push(findings, finding_of(self, &judgement->total, false));
}

/* Each side reaches to the next place. The runs in doubt are left out, if enough remain. */
static bool choose_ranges(Compared *self, unsigned first, unsigned end) {
    Transition place = self->transition;
    unsigned last = place.earliest >= first + FEWEST_RUNS_AT_A_LEVEL ? place.earliest : place.at;
    unsigned next = place.latest + FEWEST_RUNS_AT_A_LEVEL <= end ? place.latest : place.at;
    self->before = (RunRange){MAX(first, last - MIN(last, MOST_RUNS_COMPARED)), last};
    self->after = (RunRange){next, MIN(end, next + MOST_RUNS_COMPARED)};
    return last >= first + FEWEST_RUNS_AT_A_LEVEL && next + FEWEST_RUNS_AT_A_LEVEL <= end;
}

bool confirm_steps(const Scan *scan, SeriesSource *source, Findings *findings, unsigned *uncompared,
                   GError **error) {
    *uncompared = 0;
    if (scan->matrix->runs < FEWEST_RUNS_SCANNED)
        return true;
    g_autoptr(GHashTable) column_of_name = g_hash_table_new(hash_string, g_str_equal);
    for (uint32_t column = TOTAL_COLUMN + 1; column < scan->matrix->columns; column++)
        g_hash_table_insert(column_of_name, (void *)source->names[column],
                            GUINT_TO_POINTER(column));
    Proposals all = proposals_of(scan, source, uncompared);
    bool compared = true;
    for (uint32_t i = 0; compared && i < all.count; i++) {
        Compared place = {NULL, column_of_name, all.at[i].transition};
        if (!choose_ranges(&place, i ? all.at[i - 1].transition.latest : 0,
                           i + 1 < all.count ? all.at[i + 1].transition.earliest
                                             : scan->matrix->runs))
            continue;
        g_autoptr(Comparison) comparison =
            source->compare(source, place.before, place.after, all.at[i].looks, error);
        place.comparison = comparison;
        compared = comparison != NULL;
        if (compared)
            add_findings(&place, findings);
    }
    vec_clear(&all);
    findings_finish(findings);
    return compared;
}
