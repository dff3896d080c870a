/* `changes`, which scans stored totals for steps and opens only the profiles next to them. */
#include "server/series/changes.h"
#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/api/diff_link.h"
#include "server/export/changes_json.h"
#include "server/export/changes_markdown.h"
#include "server/export/diff_json.h"
#include "server/series/comparison_json.h"
#include "server/stats/steps_causes.h"
#include "storage/catalog/history_weights.h"

enum {
    DEFAULT_CHANGES = 100,
    MOST_CELLS = 10 * 1000 * 1000, /* runs times functions, at 8 bytes each */
};

/* The runs of a selection, oldest first. */
typedef struct {
    RunSource source;
    Selected *selected;
    Measure measure;
    TrendPoints points;
    HistoryWeights weights;
    Vec(RunFacts) facts;
    Vec(double) divisors, quanta;
} Archived;

static void archived_clear(Archived *self) {
    for (uint32_t i = 0; i < self->facts.count; i++)
        run_facts_clear(&self->facts.at[i]);
    vec_clear(&self->facts);
    vec_clear(&self->divisors);
    vec_clear(&self->quanta);
    history_weights_clear(&self->weights);
    row_list_clear_TrendPoints(&self->points);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Archived, archived_clear)

/* Some of them, as one side of a comparison. */
typedef struct {
    Selection selection;
    Selection *whole;
    unsigned indices[MOST_RUNS_COMPARED];
    double divisors[MOST_RUNS_COMPARED];
} Subset;

static const Profile *load(Selection *selection, unsigned index, Detail detail, GError **error) {
    Subset *self = (Subset *)selection;
    return self->whole->load(self->whole, self->indices[index], detail, error);
}

static GBytes *load_chunk(Selection *selection, unsigned position, GError **error) {
    Subset *self = (Subset *)selection;
    return self->whole->load_chunk(self->whole, position, error);
}

static Subset subset_of(const Archived *self, const RunChoice *choice) {
    Subset subset = {{choice->count, load, load_chunk}, self->selected->input};
    for (unsigned i = 0; i < choice->count; i++) {
        subset.indices[i] = self->points.at[choice->runs[i]].index;
        subset.divisors[i] = self->divisors.at[choice->runs[i]];
    }
    return subset;
}

static Comparison *compare_sides(RunSource *source, const StepSides *sides, GError **error) {
    const Archived *self = (Archived *)source;
    const Query *query = &self->selected->asked.query;
    Subset before = subset_of(self, &sides->before), after = subset_of(self, &sides->after);
    return compare((Side){&before.selection, query, before.divisors},
                   (Side){&after.selection, query, after.divisors},
                   self->measure.kind == MEASURE_SHARE, error);
}

/* A profile with no weight says nothing of any function. */
static void drop_empty_points(TrendPoints *points) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < points->count; i++)
        if (points->at[i].weight)
            points->at[kept++] = points->at[i];
    points->count = kept;
}

static bool describe_runs(Archived *self, GError **error) {
    for (uint32_t i = 0; i < self->points.count; i++) {
        const TrendPoint *point = &self->points.at[i];
        vec_push(&self->facts, (RunFacts){point->profile_id, point->ref.time, point->duration,
                                          json_loads(point->labels, 0, NULL)});
        double divisor = (double)point->weight;
        if (self->measure.kind != MEASURE_SHARE &&
            !measure_divisor(self->measure, &self->facts.at[i], &divisor, error))
            return false;
        vec_push(&self->divisors, divisor);
        vec_push(&self->quanta, (double)point->weight / (double)MAX(point->samples, 1) / divisor);
    }
    return true;
}

static bool read_weights(Archived *self, GError **error) {
    HistoryWeights *weights = &self->weights;
    if (!history_weights(self->selected->snapshot, &self->points,
                         MOST_CELLS / MAX(self->points.count, 100), weights, error))
        return false;
    for (uint32_t column = 0; column < weights->self.count; column++) {
        for (uint32_t run = 0; run < self->points.count; run++) {
            weights->self.at[column][run] /= (float)self->divisors.at[run];
            weights->total.at[column][run] /= (float)self->divisors.at[run];
        }
    }
    self->source.names = weights->names.at;
    return true;
}

static json_t *scan_selected(const Request *request, Selected *selected, const char *event,
                             ChangesOptions options, GError **error) {
    unsigned selected_count = selected->refs.count;
    selected->refs.count = MIN(selected_count, request->app->max_profiles);
    g_autoptr(History) history = history_open(selected->snapshot, &selected->refs, event, error);
    g_auto(Archived) runs = {{.compare = compare_sides}, selected, options.measure};
    if (!history || !history_trend(history, NULL, &runs.points, error))
        return NULL;
    drop_empty_points(&runs.points);
    if (!describe_runs(&runs, error) || !read_weights(&runs, error))
        return NULL;

    const HistoryCoverage *coverage = history_coverage(history);
    selected->asked.query.event = event ? event : coverage->event;
    RunMatrix matrix = {runs.points.count, runs.weights.self.count, runs.weights.self.at,
                        runs.weights.total.at, runs.quanta.at};
    g_auto(Scan) scan = {0};
    g_auto(Findings) findings = {0};
    ChangesReport report = {coverage->event,
                            coverage->unit,
                            request->base_url,
                            runs.facts.at,
                            runs.source.names,
                            &scan,
                            &findings,
                            .skipped = selected->refs.count - matrix.runs,
                            .older_runs = selected_count - selected->refs.count,
                            .lighter_functions = runs.weights.left_out};
    return scan_for_steps(&matrix, &selected->deadline, &scan, error) &&
                   explain_steps(&scan, &runs.source, &findings, &report.uncompared_steps, error)
               ? changes_to_json(&report, options)
               : NULL;
}

static json_t *scan_profiles(Request *request, ChangesOptions options, GError **error) {
    const char *event = NULL;
    g_autoptr(Selected) selected =
        request_text(request, "event", &event, error) ? select_every(request, error) : NULL;
    return selected ? scan_selected(request, selected, event, options, error) : NULL;
}

static json_t *scan_series(Request *request, ChangesOptions options, GError **error) {
    g_autoptr(Selected) selected = select_for_query(request, error);
    g_auto(Matches) matches = {0};
    SeriesRange range = {&matches};
    if (!selected || !read_series_range(request, "", NULL, &matches, &range, error))
        return NULL;
    g_autofree char *query = series_link_query(request),
                    *base_matches = matches_for_baseline(request);
    return series_changes_to_json(selected->series, &matches, request->base_url,
                                  (SeriesLinks){query, base_matches}, options, error);
}

static bool read_options(Request *request, bool is_series, ChangesOptions *options,
                         GError **error) {
    const char *measure = NULL, *threshold = NULL;
    if (!request_text(request, "measure", &measure, error) ||
        !request_text(request, "threshold", &threshold, error) ||
        !request_time(request, "since", &options->since, error) ||
        !request_number(request, "limit", 0, INT_MAX, &options->limit, error) ||
        !(is_series ? series_measure_parse : measure_parse)(measure, &options->measure, error))
        return false;
    options->has_threshold = threshold != NULL;
    if (!threshold)
        return options->since == INT64_MIN ||
               fail(error, ERROR_BAD_PARAMETER,
                    "since: it needs a threshold; `from` leaves out older runs");
    return threshold_parse(threshold, &options->threshold) ||
           fail(error, ERROR_BAD_PARAMETER,
                "threshold: \"%s\" is not a percentage such as 2 or 0.5", threshold);
}

bool api_changes(Request *request, GError **error) {
    const char *format = "json";
    bool is_series = false;
    ChangesOptions options = {.limit = DEFAULT_CHANGES, .since = INT64_MIN};
    if (!read_source(request, "", &is_series, error) ||
        !read_options(request, is_series, &options, error) ||
        !request_text(request, "format", &format, error))
        return false;
    bool as_json = g_str_equal(format, "json");
    if (!as_json && !g_str_equal(format, "markdown"))
        return fail(error, ERROR_BAD_PARAMETER, "format: \"%s\" is neither json nor markdown",
                    format);
    g_autoptr(json_t) reply = (is_series ? scan_series : scan_profiles)(request, options, error);
    if (!reply)
        return false;
    if (as_json)
        return reply_json(request, MHD_HTTP_OK, json_incref(reply));
    reply_text(request, MHD_HTTP_OK, "text/markdown; charset=utf-8", changes_to_markdown(reply));
    reply_as_download(request, "inline", "changes.md");
    return true;
}
