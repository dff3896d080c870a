#include "server/export/diff_json.h"

#include <math.h>

#include "server/export/diff_notes.h"

bool threshold_parse(const char *text, double *percent) {
    char *end = NULL;
    *percent = g_ascii_strtod(text, &end);
    return end != text && (!*end || g_str_equal(end, "%")) && *percent >= 0 && isfinite(*percent);
}

static json_t *values_of(const Runs *runs, uint32_t column) {
    json_t *values = json_array();
    for (uint32_t i = 0; i < runs->count; i++)
        json_array_append_new(values, json_real(run_value(&runs->at[i], column)));
    return values;
}

static json_t *change_to_json(const Comparison *comparison, const Change *change) {
    const char *name = comparison_name(comparison, change->column);
    const Weights *weights = &comparison->weights.at[change->column];
    bool tested = change->verdict != VERDICT_UNKNOWN;
    json_t *row = json_pack(
        "{ss* sf sf so so ss}", "name", *name ? name : NULL, "before", change->before, "after",
        change->after, "low", tested ? json_real(change->low) : json_null(), "high",
        tested ? json_real(change->high) : json_null(), "verdict", verdict_name(change->verdict));
    json_object_set_new(row, "base_weight", json_integer((json_int_t)weights->base_self));
    json_object_set_new(row, "weight", json_integer((json_int_t)weights->self));
    const Call *call = &comparison->tree->calls.at[change->column];
    if (call->recorded && call->recorded != call->name)
        json_object_set_new(row, "recorded_name",
                            json_string(names_text(&comparison->tree->names, call->recorded)));
    if (MAX(comparison->experiment.base.self.count, comparison->experiment.candidate.self.count) <=
        MOST_RUNS_LISTED) {
        json_object_set_new(row, "base_values",
                            values_of(&comparison->experiment.base.self, change->column));
        json_object_set_new(row, "values",
                            values_of(&comparison->experiment.candidate.self, change->column));
    }
    return row;
}

static double *divisors_of(DiffSide side, Measure measure, GError **error) {
    g_autofree double *divisors = g_new(double, side.selection->count + 1);
    for (unsigned i = 0; i < side.selection->count; i++)
        if (!measure_divisor(measure, &side.facts[i], &divisors[i], error))
            return NULL;
    return g_steal_pointer(&divisors);
}

static Comparison *compare_sides(DiffSide base, DiffSide candidate, Measure measure,
                                 GError **error) {
    g_autofree double *before = divisors_of(base, measure, error);
    g_autofree double *after = before ? divisors_of(candidate, measure, error) : NULL;
    return after ? compare((Side){base.selection, base.query, before},
                           (Side){candidate.selection, candidate.query, after},
                           measure.kind == MEASURE_SHARE, error)
                 : NULL;
}

json_t *diff_to_json(DiffSide base, DiffSide candidate, DiffOptions options, GError **error) {
    g_autoptr(Comparison) comparison = compare_sides(base, candidate, options.measure, error);
    if (!comparison)
        return NULL;
    ComparedSide before = {base.facts, &comparison->experiment.base.self,
                           &comparison->tree->base_coverage},
                 after = {candidate.facts, &comparison->experiment.candidate.self,
                          &comparison->tree->coverage};
    json_t *rows = json_array();
    for (uint32_t i = 0;
         i < comparison->judgement.rows.count && (!options.limit || i < options.limit); i++)
        json_array_append_new(rows, change_to_json(comparison, &comparison->judgement.rows.at[i]));
    json_t *diff = json_pack("{ss ss ss si si si si}", "event", after.coverage->event, "unit",
                             after.coverage->unit, "measure", options.measure.name, "base_runs",
                             before.runs->count, "runs", after.runs->count, "skipped",
                             before.coverage->skipped + after.coverage->skipped, "functions",
                             comparison->judgement.rows.count);
    json_object_set_new(diff, "notes", diff_notes(comparison, &before, &after, options.measure));
    json_object_set_new(diff, "base", side_to_json(&before));
    json_object_set_new(diff, "candidate", side_to_json(&after));
    json_object_set_new(diff, "base_profiles", side_ids(&before));
    json_object_set_new(diff, "candidate_profiles", side_ids(&after));
    json_object_set_new(diff, "total", change_to_json(comparison, &comparison->judgement.total));
    json_object_set_new(diff, "rows", rows);
    return diff;
}
