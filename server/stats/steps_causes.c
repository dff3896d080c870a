#include "server/stats/steps_causes.h"

#include <math.h>

enum {
    MOST_RUNS_OPENED = 600,
    FEWEST_RUNS_OPENED = 5, /* a side */
    RUNS_LINKED = 10,       /* likewise */
    MOST_DRIFTED_SUMMED = 20,
    PLACING_SLACK = 2, /* runs by which two views of one step may miss each other */
};

typedef struct {
    const Scan *scan;
    RunSource *source;
    Findings *findings;
    GHashTable *column_of_name;
    unsigned most_runs; /* a side */

    /* Of the group at hand. The tables are by the scan's columns, and NULL where it says nothing.
     */
    const StepGroup *group;
    StepSides linked;
    Comparison *comparison;
    const Change **rows[2]; /* by self and by inclusive weight */
} Explainer;

static double rise_of(const Step *step) {
    return step->after - step->before;
}

/* 0 if the scan does not have that function. */
static uint32_t scanned_column(const Explainer *self, uint32_t compared) {
    return compared ? GPOINTER_TO_UINT(g_hash_table_lookup(
                          self->column_of_name, comparison_name(self->comparison, compared)))
                    : 0;
}

static unsigned runs_for(const Explainer *self, const StepGroup *group) {
    double needed = RUNS_LINKED;
    for (uint32_t i = 0; i < group->steps.count; i++)
        needed = MAX(needed, ceil(runs_to_show(group->steps.at[i])));
    return (unsigned)MIN(needed, self->most_runs);
}

static bool begin_group(Explainer *self, const StepGroup *group, bool compares, GError **error) {
    self->group = group;
    self->linked = choose_sides(self->scan, group, RUNS_LINKED);
    g_clear_pointer(&self->comparison, comparison_free);
    for (int is_inclusive = 0; is_inclusive < 2; is_inclusive++)
        memset((void *)self->rows[is_inclusive], 0, self->scan->matrix->columns * sizeof(Change *));
    if (!compares)
        return true;
    StepSides sides = choose_sides(self->scan, group, runs_for(self, group));
    self->comparison = self->source->compare(self->source, &sides, error);
    for (int is_inclusive = 0; self->comparison && is_inclusive < 2; is_inclusive++) {
        const Judgement *judgement = &self->comparison->judgement;
        const Changes *changes = is_inclusive ? &judgement->callers : &judgement->rows;
        for (uint32_t i = 0; i < changes->count; i++)
            self->rows[is_inclusive][scanned_column(self, changes->at[i].column)] = &changes->at[i];
    }
    return self->comparison != NULL;
}

static const Change *row_of(const Explainer *self, const Step *step) {
    return self->rows[step->is_inclusive][step->column];
}

static bool is_confirmed(const Explainer *self, const Step *step) {
    const Change *row = row_of(self, step);
    return row && is_change(row->verdict) && row->change * rise_of(step) > 0;
}

static bool is_near(const Step *step, unsigned earliest, unsigned latest) {
    return step->earliest <= latest + PLACING_SLACK && earliest <= step->latest + PLACING_SLACK;
}

/* When most functions change together, the rest seem to change the other way, though their raw
 * values stay as they were. */
static bool only_the_rest_changed(const Scan *scan, const Step *step, const Levels *levels) {
    for (uint32_t i = 0; i < scan->steps.count && scan->steps.at[i].column == TOTAL_COLUMN; i++)
        if (levels->column != TOTAL_COLUMN && steps_may_coincide(&scan->steps.at[i], step))
            return fabs((levels->after - levels->before) / levels->change) < 0.35;
    return false;
}

/* Lists the function as having changed at the step, unless it is listed there already. The result
 * is good until the next call, and NULL if it did not change that way. */
static Finding *list(Explainer *self, const Step *step, uint32_t column, bool is_inclusive) {
    for (uint32_t i = 0; i < self->findings->count; i++) {
        Finding *each = &self->findings->at[i];
        if (each->levels.column == column && each->is_inclusive == is_inclusive &&
            each->fraction * rise_of(step) > 0 && is_near(step, each->earliest, each->latest))
            return each;
    }
    Step placed = *step;
    placed.split.at = self->group->steps.at[0]->split.at;
    Finding finding = finding_at(self->scan, &placed, column, is_inclusive);
    if (finding.fraction * rise_of(step) <= 0 ||
        only_the_rest_changed(self->scan, step, &finding.levels))
        return NULL;
    finding.sides = self->linked;
    uint32_t index = vec_push(self->findings, finding);
    return &self->findings->at[index];
}

/* Adds the functions whose change the comparison puts down to that caller. */
static Finding *list_caller(Explainer *self, const Step *step, uint32_t column) {
    Finding *finding = list(self, step, column, true);
    if (!finding || finding->functions.count)
        return finding;
    Step placed = *step;
    placed.split.at = finding->split.at;
    for (uint32_t each = TOTAL_COLUMN + 1; each < self->scan->matrix->columns; each++) {
        const Change *row = self->rows[false][each];
        if (row && is_change(row->verdict) && scanned_column(self, row->cause) == column &&
            placed.split.at > placed.split.first && placed.split.at < placed.split.end)
            vec_push(&finding->functions, finding_at(self->scan, &placed, each, false).levels);
    }
    return finding;
}

static void list_function(Explainer *self, const Step *step) {
    const Change *row = row_of(self, step);
    uint32_t cause = scanned_column(self, row->cause);
    if (cause && list_caller(self, step, cause))
        return;
    Finding *finding = list(self, step, step->column, false);
    if (finding && row->moved_with && row->after != row->before) {
        double part = MIN(fabs(row->change / (row->after - row->before)), 1);
        finding->moved_with = scanned_column(self, row->moved_with);
        finding->levels.change *= part;
        finding->fraction *= part;
    }
}

/* For a step that the comparison could not see: whether its weight may only have moved. */
static bool may_have_moved(const Explainer *self, const Step *step) {
    double opposite = 0;
    for (uint32_t i = 0; i < self->scan->steps.count; i++) {
        const Step *other = &self->scan->steps.at[i];
        if (other->column != TOTAL_COLUMN && other->is_inclusive == step->is_inclusive &&
            steps_may_coincide(step, other) && !is_confirmed(self, other))
            opposite += MAX(-rise_of(other) / rise_of(step), 0);
    }
    return opposite >= 0.5;
}

/* Of the callers that the comparison names, the one whose change, spread evenly beneath it, makes
 * up most of the step and over half; else 0. */
static uint32_t caller_above(const Explainer *self, const Step *step) {
    const Change *row = row_of(self, step);
    if (!row)
        return 0;
    const Changes *callers = &self->comparison->judgement.callers;
    const Path *paths = self->comparison->experiment.paths.at;
    uint32_t count = self->comparison->experiment.paths.count, best = 0;
    g_autofree bool *is_beneath = g_new0(bool, count);
    double most =
        fabs(rise_of(step)) / (step->before + step->after) * (row->before + row->after) / 2;
    for (const Change *caller = callers->at; caller && caller < callers->at + callers->count;
         caller++) {
        double beneath = 0;
        for (uint32_t i = 1; i < count; i++) {
            is_beneath[i] = paths[i].column == caller->column || is_beneath[paths[i].parent];
            beneath += is_beneath[i] && paths[i].column == row->column
                           ? paths[i].before + paths[i].after
                           : 0;
        }
        double explained = beneath * caller->change / (caller->before + caller->after);
        if (explained * copysign(1, rise_of(step)) > most) {
            most = fabs(explained);
            best = scanned_column(self, caller->column);
        }
    }
    return best;
}

static void list_faint_function(Explainer *self, const Step *step) {
    uint32_t caller = caller_above(self, step);
    Finding *cause = caller ? list_caller(self, step, caller) : NULL;
    Step placed = *step;
    placed.split.at = self->group->steps.at[0]->split.at;
    if (cause)
        vec_push(&cause->functions, finding_at(self->scan, &placed, step->column, false).levels);
    else if (!may_have_moved(self, step))
        list(self, step, step->column, false);
}

static void list_functions_and_causes(Explainer *self) {
    for (int is_inclusive = 1; is_inclusive >= 0; is_inclusive--) {
        for (uint32_t i = 0; i < self->group->steps.count; i++) {
            const Step *step = self->group->steps.at[i];
            const Change *row = row_of(self, step);
            if (step->is_inclusive != is_inclusive || (row && row->verdict == VERDICT_MOVED))
                continue;
            if (is_confirmed(self, step) && is_inclusive)
                list_caller(self, step, step->column);
            else if (is_confirmed(self, step))
                list_function(self, step);
            else if (!is_inclusive)
                list_faint_function(self, step);
        }
    }
}

/* Whether what is listed, and drift, make up half of the step. */
static bool is_explained(const Explainer *self, const Step *step) {
    Finding own = finding_at(self->scan, step, step->column, step->is_inclusive);
    double explained = 0;
    for (uint32_t i = 0; i < self->findings->count; i++) {
        const Finding *each = &self->findings->at[i];
        if (is_near(step, each->earliest, each->latest))
            explained += each->fraction / own.fraction;
    }
    for (uint32_t i = 0; i < MIN(self->scan->drifted.count, MOST_DRIFTED_SUMMED); i++)
        explained +=
            finding_at(self->scan, step, self->scan->drifted.at[i], false).fraction / own.fraction;
    return explained >= 0.5;
}

/* Such a caller's weight is the total, which has a test of its own. */
static bool is_nearly_all(const Scan *scan, const Step *step) {
    unsigned run = step->split.at;
    return step->after * scan->sizes[run] > 0.9 * scan->matrix->self[TOTAL_COLUMN][run];
}

/* A change that is spread over a caller's callees may be too small for the comparison. All callers
 * above have the step too, so the lightest is its cause. One that came or went is a new name. */
static void list_faint_caller(Explainer *self, unsigned runs_compared) {
    const Step *lightest = NULL;
    for (uint32_t i = 0; i < self->group->steps.count; i++) {
        const Step *step = self->group->steps.at[i];
        if (step->is_inclusive && !is_nearly_all(self->scan, step) &&
            runs_to_show(step) > runs_compared && fabs(rise_of(step)) >= self->group->size / 2 &&
            MIN(step->before, step->after) > fabs(rise_of(step)) &&
            (!lightest || step->before < lightest->before))
            lightest = step;
    }
    if (lightest && !may_have_moved(self, lightest) && !is_explained(self, lightest))
        list(self, lightest, lightest->column, true);
}

/* Where one function is nearly all of a program, its step may show in the total alone. */
static void list_total(Explainer *self, const Step *step) {
    for (int is_inclusive = 1; is_inclusive >= 0; is_inclusive--) {
        for (uint32_t column = TOTAL_COLUMN + 1; column < self->scan->matrix->columns; column++) {
            const Change *row = self->rows[is_inclusive][column];
            if (row && is_change(row->verdict) && row->change / rise_of(step) >= 0.5 &&
                (is_inclusive ? list_caller(self, step, column) : list(self, step, column, false)))
                return;
        }
    }
    list(self, step, TOTAL_COLUMN, false);
}

static int by_size_descending(const void *left, const void *right) {
    return ORDER(((const StepGroup *)right)->size, ((const StepGroup *)left)->size);
}

static bool is_of_total(const StepGroup *group) {
    return group->steps.at[0]->column == TOTAL_COLUMN;
}

/* Each pass lists only what the earlier ones left unexplained. */
static bool explain_groups(Explainer *self, const StepGroups *groups, unsigned compared,
                           GError **error) {
    for (uint32_t i = 0; i < groups->count; i++) {
        if (is_of_total(&groups->at[i]))
            continue;
        if (!begin_group(self, &groups->at[i], i < compared, error))
            return false;
        list_functions_and_causes(self);
    }
    for (uint32_t i = 0; i < groups->count; i++) {
        if (is_of_total(&groups->at[i]) || !begin_group(self, &groups->at[i], false, error))
            continue;
        StepSides sides = choose_sides(self->scan, self->group, runs_for(self, self->group));
        list_faint_caller(self, i < compared ? MIN(sides.before.count, sides.after.count) : 0);
    }
    for (uint32_t i = 0; i < groups->count; i++) {
        const StepGroup *group = &groups->at[i];
        if (!is_of_total(group) || is_explained(self, group->steps.at[0]))
            continue;
        if (!begin_group(self, group, i < compared, error))
            return false;
        list_total(self, group->steps.at[0]);
    }
    return true;
}

bool explain_steps(const Scan *scan, RunSource *source, Findings *findings, unsigned *uncompared,
                   GError **error) {
    g_auto(StepGroups) groups = group_steps(scan);
    vec_sort(&groups, by_size_descending);
    unsigned compared = MIN(groups.count, MOST_RUNS_OPENED / (2 * FEWEST_RUNS_OPENED));
    *uncompared = groups.count - compared;
    if (!groups.count)
        return true;
    uint32_t columns = scan->matrix->columns;
    g_autoptr(GHashTable) column_of_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t column = TOTAL_COLUMN + 1; column < columns; column++)
        g_hash_table_insert(column_of_name, (void *)source->names[column],
                            GUINT_TO_POINTER(column));
    g_autofree const Change **rows = g_new(const Change *, 2 * (size_t)columns);
    Explainer self = {scan,
                      source,
                      findings,
                      column_of_name,
                      MIN(MOST_RUNS_OPENED / (2 * compared), MOST_RUNS_COMPARED),
                      .rows = {rows, rows + columns}};
    bool explained = explain_groups(&self, &groups, compared, error);
    g_clear_pointer(&self.comparison, comparison_free);
    findings_finish(findings);
    return explained;
}
