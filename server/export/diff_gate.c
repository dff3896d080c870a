#include "server/export/diff_gate.h"

#include "server/base/json_member.h"
#include "server/export/figures.h"
#include "server/export/markdown.h"

enum {
    MOST_NAMED = 3
};

static void append_excess(GString *out, const json_t *excess) {
    if (g_str_equal(text_in(excess, "kind"), "total"))
        g_string_append(out, "the total");
    else
        markdown_code(out, text_in(excess, "name"));
    if (g_str_equal(text_in(excess, "kind"), "caller"))
        g_string_append(out, " with callees");
    if (json_is_number(json_object_get(excess, "percent")))
        g_string_append_printf(out, " +%.2f%%", number_in(excess, "percent"));
}

static void append_over(GString *out, const json_t *over) {
    size_t count = json_array_size(over);
    g_string_append(out, " As parts of the baseline's total: ");
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
        g_string_append(out, i ? ", " : "");
        append_excess(out, json_array_get(over, i));
    }
    if (count > MOST_NAMED)
        g_string_append_printf(out, ", and %zu more", count - MOST_NAMED);
    g_string_append_c(out, '.');
}

/* `needed` follows from the noise alone, so a change near the threshold can be open despite it. */
static void append_doubt(GString *out, const json_t *diff, const char *where, double needed) {
    double threshold = number_in(json_object_get(diff, "gate"), "threshold") *
                       number_in(json_object_get(diff, "total"), "before");
    g_string_append_printf(out, " Such a rise %s cannot be ruled out", where);
    if (is_of_series(diff)) {
        g_string_append(out, ": longer ranges or more processes may tell");
    } else if (needed > MIN(number_in(diff, "base_runs"), number_in(diff, "runs"))) {
        g_string_append(out, ": about ");
        append_count(out, needed, "run");
        g_string_append(out, " a side would tell");
    } else if (needed > 0) {
        g_string_append(out, ": the change seen is close to it, and more runs may tell");
    } else if (threshold > 0) {
        g_string_append(out, ": the runs vary too much for more of them to tell");
    }
    g_string_append_c(out, '.');
}

void append_gate(GString *out, const json_t *diff) {
    const json_t *gate = json_object_get(diff, "gate");
    const char *verdict = text_in(gate, "verdict");
    double threshold = number_in(gate, "threshold");
    if (g_str_equal(verdict, "fail")) {
        g_string_append_printf(out, "**Fails the %g%% threshold.**", threshold);
        append_over(out, json_object_get(gate, "over"));
    } else if (g_str_equal(verdict, "pass")) {
        g_string_append_printf(out, "**Passes the %g%% threshold.**", threshold);
    } else if (g_str_equal(verdict, "undecided")) {
        bool functions_settled = json_is_true(json_object_get(gate, "functions_settled"));
        g_string_append_printf(out, "**Undecided at the %g%% threshold.** %s", threshold,
                               functions_settled ? "No function rose by that much."
                                                 : "Nothing was shown to rise by that much.");
        if (!functions_settled)
            append_doubt(out, diff, "in a function", number_in(gate, "runs_needed"));
        if (!json_is_true(json_object_get(gate, "total_settled")))
            append_doubt(out, diff, "in the total", number_in(gate, "total_runs_needed"));
    } else {
        g_string_append_printf(out, "**The %g%% threshold needs %s.**", threshold,
                               is_of_series(diff) ? "more slices" : "two runs a side");
    }
}
