#include "server/export/diff_notes.h"

enum {
    FEWEST_RUNS_ADVISED = 4
};

#define add_note(notes, ...) json_array_append_new(notes, json_sprintf(__VA_ARGS__))

static void note_few_runs(json_t *notes, uint32_t runs) {
    if (runs < 2)
        add_note(notes,
                 "With one run on a side, change cannot be told from noise. Upload at "
                 "least two runs of each build, better five, and select them all by a label.");
    else if (runs < FEWEST_RUNS_ADVISED)
        add_note(notes, "With so few runs, even a large change can pass for noise. Five or more "
                        "of each build tell more.");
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

json_t *diff_notes(G_GNUC_UNUSED const Comparison *comparison, const ComparedSide *base,
                   const ComparedSide *candidate, G_GNUC_UNUSED Measure measure) {
    json_t *notes = json_array();
    note_few_runs(notes, MIN(base->runs->count, candidate->runs->count));
    note_machines(notes, base, candidate);
    note_events(notes, base, candidate);
    note_overlap(notes, base, candidate);
    return notes;
}
