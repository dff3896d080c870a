#include "server/export/diff_notes.h"

#include "server/export/figures.h"

#define NOTABLE_LENGTH_RATIO 1.2

#define add_note(notes, ...) json_array_append_new(notes, json_sprintf(__VA_ARGS__))

/* A longer run is a longer recording or slower code, and only the user knows which. */
static void note_lengths(json_t *notes, double before, double after) {
    if (!(MIN(before, after) > 0) || MAX(before, after) < NOTABLE_LENGTH_RATIO * MIN(before, after))
        return;
    g_autoptr(GString) lengths = g_string_new(NULL);
    append_duration(lengths, after);
    g_string_append(lengths, " against ");
    append_duration(lengths, before);
    add_note(notes,
             "The candidate's runs are %s: %s. Unless each run does the same work, compare "
             "them per second, with measure=rate.",
             after > before ? "longer" : "shorter", lengths->str);
}

static const char *advice_on_common(MeasureKind measure, bool has_lengths) {
    if (measure == MEASURE_PER_LABEL)
        return "";
    return measure == MEASURE_ABSOLUTE && !has_lengths
               ? " If the runs differ in length or work, use measure=share, or per:LABEL with a "
                 "label that counts the work."
               : " If the work differs, use measure=per:LABEL with a label that counts it.";
}

void note_empty_side(json_t *notes, bool is_candidate) {
    add_note(notes, "The %s has no weight to compare. Check the event and the filters.",
             is_candidate ? "candidate" : "baseline");
}

void note_common(json_t *notes, double factor, const char *advice) {
    g_autoptr(GString) size = g_string_new(NULL);
    append_relative(size, 1, factor, factor - 1);
    add_note(notes,
             "Everything %s alike (%s), and no function is blamed for that. %s would do this, "
             "as would a change to all the code.%s",
             factor > 1 ? "grew" : "shrank", size->str,
             factor > 1 ? "More work or a slower machine" : "Less work or a faster machine",
             advice);
}

static void note_machines(json_t *notes, const ComparedSide *base, const ComparedSide *candidate) {
    static const char *const should_agree[] = {"host", "arch", "kernel"};
    for (size_t i = 0; i < G_N_ELEMENTS(should_agree); i++) {
        g_autoptr(json_t) left = side_label_values(base, should_agree[i]);
        g_autoptr(json_t) right = side_label_values(candidate, should_agree[i]);
        if (json_object_size(left) && json_object_size(right) && !json_equal(left, right))
            add_note(notes, "The two sides differ in their %s, which may explain a change.",
                     should_agree[i]);
    }
}

/* `cycles:u` leaves out the kernel, and `cycles` does not. */
static void note_events(json_t *notes, const ComparedSide *base, const ComparedSide *candidate) {
    g_autoptr(json_t) base_names = side_recorded_names(base);
    g_autoptr(json_t) names = side_recorded_names(candidate);
    if (!g_str_equal(base->coverage->event, candidate->coverage->event))
        add_note(notes, "The two sides are of different events.");
    else if (!json_equal(base_names, names))
        add_note(notes, "The two sides recorded the event with different modifiers or terms, "
                        "which may explain a change.");
    unsigned skipped = base->coverage->skipped + candidate->coverage->skipped;
    if (skipped)
        add_note(notes, "Profiles left out for lack of the event: %u.", skipped);
}

static void note_overlap(json_t *notes, const ComparedSide *base, const ComparedSide *candidate) {
    g_autoptr(json_t) ids = side_ids(base);
    g_autoptr(json_t) distinct = json_object();
    g_autoptr(json_t) candidate_ids = side_ids(candidate);
    json_array_extend(ids, candidate_ids);
    for (size_t i = 0; i < json_array_size(ids); i++)
        json_object_set_new(distinct, json_string_value(json_array_get(ids, i)), json_true());
    size_t in_both = json_array_size(ids) - json_object_size(distinct);
    if (in_both)
        add_note(notes, "Profiles that are on both sides: %zu.", in_both);
}

json_t *diff_notes(const ComparedSide *base, const ComparedSide *candidate, Measure measure,
                   double common_factor) {
    json_t *notes = json_array();
    if (MIN(base->runs->count, candidate->runs->count) < 2)
        add_note(notes,
                 "With one run on a side, change cannot be told from noise. Upload at "
                 "least two runs of each build, better five, and select them all by a label.");
    double before = side_duration(base), after = side_duration(candidate);
    if (measure.kind == MEASURE_ABSOLUTE)
        note_lengths(notes, before, after);
    if (!base->coverage->weight || !candidate->coverage->weight)
        note_empty_side(notes, base->coverage->weight > 0);
    /* One function's growth lowers all the other shares alike, which is no news. */
    else if (common_factor != 1 && measure.kind != MEASURE_SHARE)
        note_common(notes, common_factor, advice_on_common(measure.kind, MIN(before, after) > 0));
    note_machines(notes, base, candidate);
    note_events(notes, base, candidate);
    note_overlap(notes, base, candidate);
    return notes;
}
