#include "server/export/changes_json.h"

#include "decoder/base/text.h"
#include "server/base/time_json.h"
#include "server/export/changes_labels.h"
#include "server/stats/change.h"

enum {
    MOST_DRIFTED_LISTED = 20
};

static json_t *run_to_json(const ChangesReport *report, unsigned run) {
    return json_pack("{ss* so}", "profile", report->runs[run].id, "time",
                     time_to_json(report->runs[run].time));
}

static json_t *range_to_json(const ChangesReport *report, unsigned first, unsigned last) {
    return json_pack("{si so so}", "runs", last - first + 1, "first", run_to_json(report, first),
                     "last", run_to_json(report, last));
}

static json_t *levels_to_json(const ChangesReport *report, const Levels *levels) {
    return json_pack("{ss ss sf sf sf}", "name",
                     levels->column == TOTAL_COLUMN ? "total" : report->names[levels->column],
                     "verdict",
                     verdict_name(levels->change > 0 ? VERDICT_INCREASE : VERDICT_DECREASE),
                     "before", levels->before, "after", levels->after, "change", levels->change);
}

static void add_parameter(GString *query, const char *key, const char *value) {
    g_string_append_printf(query, "%s=", key);
    g_string_append_uri_escaped(query, value, NULL, FALSE);
    g_string_append_c(query, '&');
}

static void add_link(json_t *change, const ChangesReport *report, const char *query) {
    json_object_set_new(change, "compare", json_string(query));
    json_object_set_new(change, "url", json_sprintf("%s/compare?%s", report->base_url, query));
}

static void add_comparison(json_t *change, const ChangesReport *report, const StepSides *sides,
                           Measure measure) {
    g_autoptr(GString) query = g_string_new(NULL);
    for (unsigned i = 0; i < sides->before.count; i++)
        add_parameter(query, "base.profile", report->runs[sides->before.runs[i]].id);
    for (unsigned i = 0; i < sides->after.count; i++)
        add_parameter(query, "profile", report->runs[sides->after.runs[i]].id);
    add_parameter(query, "event", report->event);
    add_parameter(query, "measure", measure.name);
    g_string_append(query, "missing=skip");
    add_link(change, report, query->str);
}

static int64_t end_of(const RunFacts *run) {
    return run->time + (int64_t)run->duration;
}

static void add_times(GString *query, const char *prefix, const RunFacts *runs,
                      const RunChoice *side) {
    g_autoptr(json_t) from = time_to_json(runs[side->runs[side->count - 1]].time);
    g_autoptr(json_t) to = time_to_json(end_of(&runs[side->runs[0]]));
    g_string_append_printf(query, "%sfrom=%s&%sto=%s&", prefix, json_string_value(from), prefix,
                           json_string_value(to));
}

static void add_exclusion(GString *query, const char *parameter, const RunFacts *run,
                          const char *key) {
    g_autofree char *match = g_strconcat(key, "!=", run_label(run, key), NULL);
    add_parameter(query, parameter, match);
}

/* A step inside an interval may show first in the next one, so its bounds take in one more. */
static void add_series_members(json_t *change, const ChangesReport *report, const Finding *finding,
                               Measure measure) {
    const SeriesPlace *place = &report->series.places[finding - report->findings->at];
    const StepSides *sides = &finding->sides;
    int64_t time = place->time;
    json_object_set_new(change, "time", time_to_json(time));
    json_object_update_new(
        json_object_get(change, "range"),
        json_pack("{so so}", "from",
                  time_to_json(MIN(report->runs[finding->earliest - 1].time, time)), "to",
                  time_to_json(end_of(&report->runs[finding->latest]))));
    g_autoptr(GString) query = g_string_new(report->series.links.query);
    if (place->version) {
        g_string_append(query, report->series.links.base_matches);
        add_exclusion(query, "base.match", &report->runs[sides->after.runs[sides->after.count - 1]],
                      place->version);
        add_exclusion(query, "match", &report->runs[sides->before.runs[0]], place->version);
    }
    add_times(query, "base.", report->runs, &sides->before);
    add_times(query, "", report->runs, &sides->after);
    add_parameter(query, "event", report->event);
    g_string_append_printf(query, "measure=%s", measure.name);
    add_link(change, report, query->str);
}

static const char *kind_of(const Finding *finding) {
    if (finding->levels.column == TOTAL_COLUMN)
        return "total";
    return finding->is_inclusive ? "caller" : "function";
}

static json_t *finding_to_json(const ChangesReport *report, const Finding *finding,
                               Measure measure) {
    unsigned at = finding->split.at;
    json_t *labels = labels_across(
        (StepPlace){report->runs, report->scan->matrix->runs, finding->earliest, finding->latest},
        &at);
    json_t *functions = json_array(), *change = levels_to_json(report, &finding->levels);
    for (uint32_t i = 0; i < finding->functions.count; i++)
        json_array_append_new(functions, levels_to_json(report, &finding->functions.at[i]));
    json_object_update_new(change, run_to_json(report, at));
    json_object_update_new(
        change,
        json_pack("{ss sf so so so so si si so sf so ss*}", "kind", kind_of(finding), "percent",
                  100 * finding->fraction, "previous", run_to_json(report, at - 1), "range",
                  range_to_json(report, finding->earliest, finding->latest), "labels", labels,
                  "span", range_to_json(report, finding->split.first, finding->split.end - 1),
                  "runs_before", finding->runs_before, "runs_after", finding->runs_after, "undone",
                  finding->undone_at ? run_to_json(report, finding->undone_at) : json_null(),
                  "remaining_percent", 100 * finding->fraction * finding->remaining, "functions",
                  functions, "moved_with", report->names[finding->moved_with]));
    if (report->series.links.query)
        add_series_members(change, report, finding, measure);
    else
        add_comparison(change, report, &finding->sides, measure);
    return change;
}

/* A step's age counts from the run with which a scan can first see it. */
static bool is_over(const ChangesReport *report, const Finding *finding, ChangesOptions options) {
    unsigned seen = MIN(finding->latest + FEWEST_RUNS_AT_A_LEVEL, report->scan->matrix->runs) - 1;
    return options.has_threshold && report->runs[seen].time >= options.since &&
           100 * finding->fraction * finding->remaining > options.threshold;
}

static json_t *notes_on(const ChangesReport *report) {
    json_t *notes = json_array();
    if (report->scan->matrix->runs < FEWEST_RUNS_SCANNED)
        json_array_append_new(
            notes, json_sprintf("A scan needs at least %d %s, and has %u.", FEWEST_RUNS_SCANNED,
                                report->series.links.query ? "intervals with samples" : "runs",
                                report->scan->matrix->runs));
    const struct {
        const char *text;
        unsigned count;
    } counted[] = {
        {report->series.links.query ? "Series left out for lack of the event"
                                    : "Profiles left out for lack of the event",
         report->skipped},
        {"Older runs left out (--max-profiles)", report->older_runs},
        {"Light functions left out, which fewer runs would make room for",
         report->lighter_functions},
        {report->series.links.query
             ? "Small steps and older versions that were not compared, since there are so many"
             : "Small steps whose causes were not sought, since there are so many",
         report->uncompared_steps},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
        if (counted[i].count)
            json_array_append_new(notes,
                                  json_sprintf("%s: %u.", counted[i].text, counted[i].count));
    return notes;
}

static json_t *drifted_to_json(const ChangesReport *report) {
    json_t *names = json_array();
    for (uint32_t i = 0; i < MIN(report->scan->drifted.count, MOST_DRIFTED_LISTED); i++)
        json_array_append_new(names, json_string(report->names[report->scan->drifted.at[i]]));
    return json_pack("{si so}", "count", report->scan->drifted.count, "names", names);
}

json_t *changes_to_json(const ChangesReport *report, ChangesOptions options) {
    const RunMatrix *matrix = report->scan->matrix;
    json_t *changes = json_array();
    g_autoptr(json_t) over = json_array();
    for (uint32_t i = 0; i < report->findings->count; i++) {
        const Finding *finding = &report->findings->at[i];
        bool fails = is_over(report, finding, options);
        if (fails)
            json_array_append_new(over, json_integer((json_int_t)json_array_size(changes)));
        if (fails || !options.limit || i < options.limit)
            json_array_append_new(changes, finding_to_json(report, finding, options.measure));
    }
    json_t *reply =
        json_pack("{ss? ss? ss si si si si si so so so}", "event", report->event, "unit",
                  report->unit, "measure", options.measure.name, "profiles", matrix->runs,
                  "skipped", report->skipped, "min_runs", FEWEST_RUNS_SCANNED, "functions",
                  matrix->columns - 1, "count", report->findings->count, "notes", notes_on(report),
                  "drifted", drifted_to_json(report), "changes", changes);
    if (report->series.links.query)
        json_object_update_new(
            reply, json_pack("{ss sf}", "source", "series", "interval", report->series.interval));
    const char *verdict = json_array_size(over) ? "fail" : "pass";
    if (options.has_threshold)
        json_object_set_new(reply, "gate",
                            json_pack("{sf ss sO}", "threshold", options.threshold, "verdict",
                                      matrix->runs < FEWEST_RUNS_SCANNED ? "unknown" : verdict,
                                      "over", over));
    return reply;
}
