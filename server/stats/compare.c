#include "server/stats/compare.h"

#include <math.h>

#include "server/stats/welch.h"

#define FALSE_ALARM_RATE 0.05

typedef struct {
    double mean, squares;     /* the latter about the mean */
    double sampling_variance; /* summed over the runs */
    unsigned present;
} Moments;

static Moments *moments_of(const Runs *runs, uint32_t columns) {
    Moments *all = g_new0(Moments, columns);
    for (uint32_t i = 0; i < runs->count; i++) {
        for (uint32_t k = 0; k < runs->at[i].values.count; k++) {
            const RunValue *entry = &runs->at[i].values.at[k];
            all[entry->column].mean += entry->value;
            all[entry->column].sampling_variance +=
                entry->value * entry->per_sample; /* Poisson's */
            all[entry->column].present++;
        }
    }
    for (uint32_t column = 0; column < columns; column++) {
        Moments *moments = &all[column];
        moments->mean /= runs->count;
        moments->squares = (runs->count - moments->present) * moments->mean * moments->mean;
    }
    for (uint32_t i = 0; i < runs->count; i++) {
        for (uint32_t k = 0; k < runs->at[i].values.count; k++) {
            const RunValue *entry = &runs->at[i].values.at[k];
            all[entry->column].squares += pow(entry->value - all[entry->column].mean, 2);
        }
    }
    return all;
}

typedef struct {
    Change change;
    Welch test, pooled;
    double p; /* the larger of the two tests' */
} Tested;

/* A few runs may agree by luck, so their variance is never taken as less than sampling gives. */
static Tested test_column(const Comparison *self, uint32_t column, const Moments *before,
                          const Moments *after) {
    unsigned n = self->base.count, m = self->candidate.count;
    Tested tested = {.change = {.before = before->mean,
                                .after = after->mean,
                                .verdict = VERDICT_UNKNOWN,
                                .column = column}};
    tested.change.name = names_text(&self->tree->names, self->tree->calls.at[column].name);
    if (n < 2 || m < 2)
        return tested;
    double least = (before->sampling_variance + after->sampling_variance) / (n + m);
    Summary base = {n, before->mean, MAX(before->squares / (n - 1), least)},
            candidate = {m, after->mean, MAX(after->squares / (m - 1), least)};
    tested.test = welch_test(base, candidate);
    /* Welch's test alone trusts a short side whose runs happen to agree, and so raises several
     * times the false alarms that it should. Student's is exact for unchanged code. */
    tested.pooled = pooled_test(base, candidate);
    tested.p = MAX(tested.test.p, tested.pooled.p);
    tested.change.verdict = VERDICT_NOISE;
    return tested;
}

/* Says whether the change is significant at this level. */
static bool decide(Tested *tested, double alpha) {
    Change *change = &tested->change;
    if (change->verdict == VERDICT_UNKNOWN)
        return false;
    double margin = MAX(welch_margin(&tested->test, alpha), welch_margin(&tested->pooled, alpha));
    change->low = tested->test.difference - margin;
    change->high = tested->test.difference + margin;
    if (tested->p <= alpha)
        change->verdict = tested->test.difference > 0 ? VERDICT_INCREASE : VERDICT_DECREASE;
    return tested->p <= alpha;
}

static int by_p(const void *left, const void *right) {
    return ORDER(((const Tested *)left)->p, ((const Tested *)right)->p);
}

static int by_importance(const void *left, const void *right) {
    const Change *a = left, *b = right;
    int order = ORDER(a->verdict, b->verdict);
    if (!order)
        order = ORDER(fabs(b->after - b->before), fabs(a->after - a->before));
    return order ? order : strcmp(a->name, b->name);
}

static void test_all(Comparison *self) {
    uint32_t columns = self->tree->calls.count, count = 0;
    g_autofree Moments *before = moments_of(&self->base, columns),
                       *after = moments_of(&self->candidate, columns);
    g_autofree Tested *tested = g_new(Tested, columns);
    for (uint32_t column = 0; column < columns; column++)
        if (column == TOTAL_COLUMN || before[column].present || after[column].present)
            tested[count++] = test_column(self, column, &before[column], &after[column]);
    /* Holm: each change that is found raises the level for the next. */
    qsort(tested, count, sizeof *tested, by_p);
    for (uint32_t i = 0, changed = 0; i < count; i++) {
        changed += decide(&tested[i], FALSE_ALARM_RATE / (count - changed));
        if (tested[i].change.column == TOTAL_COLUMN)
            self->total = tested[i].change;
        else
            vec_push(&self->rows, tested[i].change);
    }
    vec_sort(&self->rows, by_importance);
}

static void add_weights(Comparison *self) {
    const CallTree *tree = self->tree;
    g_autofree Node *sums = g_new0(Node, tree->calls.count);
    for (const Node *node = tree->nodes.at; node < tree->nodes.at + tree->nodes.count; node++) {
        sums[node->call].base_self += node->base_self;
        sums[node->call].self += node->self;
    }
    for (uint32_t i = 0; i < self->rows.count; i++) {
        Change *row = &self->rows.at[i];
        row->base_weight = sums[row->column].base_self;
        row->weight = sums[row->column].self;
    }
    self->total.base_weight = tree->base_coverage.weight;
    self->total.weight = tree->coverage.weight;
}

Comparison *compare(Side base, Side candidate, bool by_share, GError **error) {
    g_autoptr(Comparison) self = g_new0(Comparison, 1);
    self->tree = runs_collect(base, candidate, by_share, &self->base, &self->candidate, error);
    if (!self->tree)
        return NULL;
    test_all(self);
    add_weights(self);
    if (by_share && self->total.before == self->total.after) /* the whole has no uncertainty */
        self->total.low = self->total.high = 0;
    return g_steal_pointer(&self);
}

void comparison_free(Comparison *comparison) {
    g_clear_pointer(&comparison->tree, call_tree_free);
    runs_clear(&comparison->base);
    runs_clear(&comparison->candidate);
    vec_clear(&comparison->rows);
    g_free(comparison);
}
