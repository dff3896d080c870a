/* A rise beside an equal fall is no proof of a move: one function may have got slower and another
 * faster. So one of the two must have appeared or vanished under a caller that both builds have,
 * its site. Its weight is then matched, in this order, with
 *   1. a function that did the opposite by the same amount (a rename);
 *   2. the site's own weight (inlining, or the reverse);
 *   3. all that is left at its sites (a split, a merge, or a rename with a real change). */
#include "server/stats/moves.h"

#include <math.h>

#define LEAST_MATCH 0.4 /* the smaller side of a move, as a part of the larger */

/* A function's self weight under one site. */
typedef struct {
    uint32_t site, column;
    double before, after;
} Edge;

typedef struct {
    double rest;              /* of its change, not yet matched */
    double tolerance_squared; /* its margin, and those of its partners */
    double one_sided;         /* the part of its change that appeared or vanished */
    double largest_part;
    uint32_t partner, group;
    bool is_matched;
} Mover;

typedef struct {
    const Tests *tests;
    Vec(Edge) edges; /* by site */
    Mover *movers;   /* by column */
} Moves;

typedef struct {
    uint32_t group, column;
    double rest;
} Member;

typedef Vec(Member) Members;

static bool is_significant(const Moves *self, uint32_t column) {
    return is_change(self->tests->self[column].verdict);
}

/* The partner of a significant change may fall just short of being one. */
static bool is_notable(const Change *change) {
    return change->margin > 0 && fabs(change->change) >= change->margin / 2;
}

static bool is_mobile(const Moves *self, uint32_t column) {
    const Change *change = &self->tests->self[column];
    return is_notable(change) && self->movers[column].one_sided / change->change >= 0.5;
}

static int by_site(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->column, b->column);
}

static void collect_edges(Moves *self, const PathTree *tree) {
    for (uint32_t i = 1; i < tree->count; i++) {
        const PathNode *node = &tree->nodes[i];
        const Change *change = &self->tests->self[node->column];
        if (node->before + node->after > 0 &&
            (is_notable(change) || is_one_sided(change->before, change->after)))
            vec_push(&self->edges, (Edge){tree->nodes[path_tree_site(tree, self->tests, i)].column,
                                          node->column, node->before, node->after});
    }
    vec_sort(&self->edges, by_site);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->edges.count; i++) {
        Edge edge = self->edges.at[i];
        if (kept && !by_site(&self->edges.at[kept - 1], &edge)) {
            self->edges.at[kept - 1].before += edge.before;
            self->edges.at[kept - 1].after += edge.after;
        } else {
            self->edges.at[kept++] = edge;
        }
    }
    self->edges.count = kept;
}

static double one_sided_change(const Edge *edge) {
    return is_one_sided(edge->before, edge->after) ? edge->after - edge->before : 0;
}

static uint32_t group_of(Moves *self, uint32_t column) {
    Mover *movers = self->movers;
    while (movers[column].group != column)
        column = movers[column].group = movers[movers[column].group].group;
    return column;
}

/* Mobile functions that share a site are one group. Any other belongs to its main site's. */
static void form_groups(Moves *self) {
    const Edge *edges = self->edges.at;
    for (uint32_t i = 0; i < self->edges.count; i++)
        self->movers[edges[i].column].one_sided += one_sided_change(&edges[i]);
    for (uint32_t i = 0; i < self->edges.count; i++)
        if (is_mobile(self, edges[i].column) && one_sided_change(&edges[i]) != 0)
            self->movers[group_of(self, edges[i].column)].group = group_of(self, edges[i].site);
}

static void match(Moves *self, uint32_t column, double amount, uint32_t partner) {
    Mover *mover = &self->movers[column];
    mover->rest -= amount;
    mover->tolerance_squared += pow(self->tests->self[partner].margin, 2) *
                                MIN(fabs(amount / self->tests->self[partner].change), 1);
    mover->is_matched = true;
    if (fabs(amount) > mover->largest_part) {
        mover->largest_part = fabs(amount);
        mover->partner = partner;
    }
}

/* By group, gains before losses, and largest first. */
static int by_group(const void *left, const void *right) {
    const Member *a = left, *b = right;
    if (a->group != b->group)
        return ORDER(a->group, b->group);
    return (a->rest > 0) != (b->rest > 0) ? ORDER(b->rest, a->rest)
                                          : ORDER(fabs(b->rest), fabs(a->rest));
}

static bool is_settled(const Moves *self, uint32_t column) {
    const Mover *mover = &self->movers[column];
    return mover->is_matched && mover->rest * mover->rest <= mover->tolerance_squared &&
           fabs(mover->rest) <= fabs(self->tests->self[column].change) / 2;
}

typedef void GroupMatcher(Moves *self, const Member *gains, const Member *losses,
                          const Member *end);

static void match_each_group(Moves *self, GroupMatcher *matcher) {
    Members members = {0};
    for (uint32_t column = 1; column < self->tests->columns; column++)
        if (is_mobile(self, column) && !is_settled(self, column) && self->movers[column].rest != 0)
            vec_push(&members, (Member){group_of(self, column), column, self->movers[column].rest});
    vec_sort(&members, by_group);
    for (uint32_t first = 0, end = 0; first < members.count; first = end) {
        uint32_t losses = first;
        for (; end < members.count && members.at[end].group == members.at[first].group; end++)
            losses += members.at[end].rest > 0;
        matcher(self, &members.at[first], &members.at[losses], &members.at[end]);
    }
    vec_clear(&members);
}

static void match_pairs(Moves *self, const Member *gain, const Member *losses, const Member *end) {
    for (const Member *loss = losses; gain < losses && loss < end;) {
        double rest = gain->rest + loss->rest;
        double tolerance =
            hypot(self->tests->self[gain->column].margin, self->tests->self[loss->column].margin);
        if (fabs(rest) > MIN(tolerance, MAX(gain->rest, -loss->rest) / 2)) {
            *(rest > 0 ? &gain : &loss) += 1;
            continue;
        }
        if (is_significant(self, gain->column) || is_significant(self, loss->column)) {
            match(self, gain->column, gain->rest, loss->column);
            match(self, loss->column, loss->rest, gain->column);
        }
        gain++;
        loss++;
    }
}

static double flow_of(const Moves *self, const Edge *edge) {
    const Change *change = &self->tests->self[edge->column];
    bool counts = is_mobile(self, edge->column) || is_one_sided(change->before, change->after);
    return counts && edge->column != edge->site && !is_settled(self, edge->column)
               ? one_sided_change(edge)
               : 0;
}

static void match_site(Moves *self, const Edge *first, const Edge *end) {
    uint32_t site = first->site;
    double own = self->movers[site].rest, net = 0, opposite = 0;
    bool any_significant = is_significant(self, site);
    const Edge *largest = first;
    for (const Edge *edge = first; edge < end; edge++) {
        double flow = flow_of(self, edge);
        net += flow;
        if (flow * own >= 0)
            continue;
        opposite += flow;
        any_significant |= is_significant(self, edge->column);
        if (flow * own < flow_of(self, largest) * own)
            largest = edge;
    }
    /* Noise alone must not eat into a change, so a site that is no finding must cover more. */
    double least = is_significant(self, site) ? LEAST_MATCH : 1 - LEAST_MATCH;
    if (net * own >= 0 || !any_significant || fabs(own) < least * fabs(net) ||
        fabs(net) < LEAST_MATCH * fabs(own))
        return;
    double amount = copysign(MIN(fabs(own), fabs(net)), own);
    match(self, site, amount, largest->column);
    for (const Edge *edge = first; edge < end; edge++)
        if (flow_of(self, edge) * own < 0)
            match(self, edge->column, -amount * flow_of(self, edge) / opposite, site);
}

static void match_sites(Moves *self) {
    for (uint32_t first = 0, end = 0; first < self->edges.count; first = end) {
        while (end < self->edges.count && self->edges.at[end].site == self->edges.at[first].site)
            end++;
        uint32_t site = self->edges.at[first].site;
        if (site && !is_settled(self, site))
            match_site(self, &self->edges.at[first], &self->edges.at[end]);
    }
}

/* A function that both builds have, at the group's sites, whose change cancels `rest`; or 0. */
static uint32_t find_sibling(Moves *self, uint32_t group, double rest, double tolerance_squared) {
    g_autofree double *here = g_new0(double, self->tests->columns);
    for (uint32_t i = 0; i < self->edges.count; i++) {
        const Edge *edge = &self->edges.at[i];
        const Change *change = &self->tests->self[edge->column];
        if (!is_notable(change) || is_mobile(self, edge->column) ||
            self->movers[edge->column].is_matched || group_of(self, edge->site) != group)
            continue;
        here[edge->column] += edge->after - edge->before;
        double left = fabs(rest + change->change);
        if (here[edge->column] / change->change >= 0.5 && left <= fabs(rest) / 3 &&
            left * left <= tolerance_squared + change->margin * change->margin)
            return edge->column;
    }
    return 0;
}

static void match_pool(Moves *self, const Member *gains, const Member *losses, const Member *end) {
    double sums[2] = {0}, tolerance_squared = 0; /* gained, lost */
    uint32_t largest[2] = {gains < losses ? gains->column : 0, losses < end ? losses->column : 0};
    bool any_significant = false;
    for (const Member *member = gains; member < end; member++) {
        sums[member >= losses] += fabs(member->rest);
        tolerance_squared += self->movers[member->column].tolerance_squared;
        any_significant |= is_significant(self, member->column);
    }
    if (!any_significant)
        return;
    double rest = sums[0] - sums[1], larger = MAX(sums[0], sums[1]);
    bool is_even = rest * rest <= tolerance_squared && fabs(rest) <= larger / 2;
    uint32_t sibling = is_even ? 0 : find_sibling(self, gains->group, rest, tolerance_squared);
    if (sibling) {
        match(self, sibling, self->movers[sibling].rest, largest[rest < 0]);
        if (fabs(rest) > MIN(sums[0], sums[1]))
            largest[rest > 0] = sibling;
    }
    double matched = is_even || sibling ? larger : MIN(sums[0], sums[1]);
    if (matched < LEAST_MATCH * larger)
        return;
    for (const Member *member = gains; member < end; member++)
        match(self, member->column, member->rest * MIN(matched / sums[member >= losses], 1),
              largest[member < losses]);
}

static void give_verdicts(const Moves *self, unsigned runs) {
    for (uint32_t column = 1; column < self->tests->columns; column++) {
        const Mover *mover = &self->movers[column];
        Change *change = &self->tests->self[column];
        if (!mover->is_matched || !is_notable(change))
            continue;
        if (is_settled(self, column)) {
            change->verdict = VERDICT_MOVED;
            change->change = change->after - change->before;
            change->moved_with = mover->partner;
        } else if (is_change(change->verdict) && mover->rest / change->change > 0 &&
                   fabs(mover->rest) > change->margin) {
            change->change = mover->rest;
            change->moved_with = mover->partner;
            change_decide(change, change->level, runs);
        }
    }
}

void find_moves(const PathTree *tree, Tests *tests, unsigned runs) {
    g_autofree Mover *movers = g_new(Mover, tests->columns);
    for (uint32_t column = 0; column < tests->columns; column++)
        movers[column] = (Mover){tests->self[column].change, pow(tests->self[column].margin, 2),
                                 .group = column};
    Moves self = {tests, .movers = movers};
    collect_edges(&self, tree);
    form_groups(&self);
    match_each_group(&self, match_pairs);
    match_sites(&self);
    match_each_group(&self, match_pool);
    give_verdicts(&self, runs);
    vec_clear(&self.edges);
}
