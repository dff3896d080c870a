#include "server/cli/diff/verdict.h"

#include "server/export/figures.h"

static void say_excesses(const json_t *gate) {
    const json_t *over = json_object_get(gate, "over");
    for (size_t i = 0; i < json_array_size(over); i++) {
        const json_t *excess = json_array_get(over, i);
        const char *kind = text_in(excess, "kind");
        cli_say("%s%s grew by %.2f%% of the baseline's total, which is over %g%%",
                g_str_equal(kind, "total") ? "the total" : text_in(excess, "name"),
                g_str_equal(kind, "caller") ? " with its callees" : "",
                number_in(excess, "percent"), number_in(gate, "threshold"));
    }
}

static void say_unsettled(const json_t *diff, const char *where, const char *needed_key) {
    const json_t *gate = json_object_get(diff, "gate");
    if (is_of_series(diff)) {
        cli_say("a rise of over %g%% in %s cannot be ruled out; longer ranges or more processes "
                "may tell",
                number_in(gate, "threshold"), where);
        return;
    }
    double needed = number_in(gate, needed_key);
    double had = MIN(number_in(diff, "base_runs"), number_in(diff, "runs"));
    g_autofree char *advice =
        needed > had
            ? g_strdup_printf("that needs about %.0f runs a side, and there were %.0f", needed, had)
        : needed > 0 ? g_strdup("the change is close to the threshold, and more runs may settle it")
                     : g_strdup("no practical number of such runs would");
    cli_say("the runs were too few to rule out a rise of over %g%% in %s; %s",
            number_in(gate, "threshold"), where, advice);
}

/* A mistyped tag keeps no samples, and must not pass the gate. */
static bool tags_empty_a_side(const json_t *diff, const DiffArguments *arguments) {
    const json_t *total = json_object_get(diff, "total");
    return (arguments->sides[SIDE_BASE].tags || arguments->sides[SIDE_CANDIDATE].tags) &&
           (number_in(total, "base_weight") == 0 || number_in(total, "weight") == 0);
}

int verdict_status(const json_t *diff, const DiffArguments *arguments) {
    const json_t *gate = json_object_get(diff, "gate");
    const char *verdict = text_in(gate, "verdict");
    if (arguments->has_threshold && tags_empty_a_side(diff, arguments)) {
        cli_say("--fail-over cannot be judged: a side has no samples with those tags");
        return EXIT_FAILURE;
    }
    if (!arguments->has_threshold || g_str_equal(verdict, "pass"))
        return EXIT_SUCCESS;
    if (g_str_equal(verdict, "fail")) {
        say_excesses(gate);
        return EXIT_REGRESSION;
    }
    if (!g_str_equal(verdict, "undecided")) {
        cli_say("--fail-over cannot be judged: %s", is_of_series(diff)
                                                        ? "the ranges have too few slices"
                                                        : "each side needs at least two runs");
        return EXIT_FAILURE;
    }
    if (!json_is_true(json_object_get(gate, "functions_settled")))
        say_unsettled(diff, "a function", "runs_needed");
    if (!json_is_true(json_object_get(gate, "total_settled")))
        say_unsettled(diff, "the total", "total_runs_needed");
    return arguments->fail_undecided ? EXIT_UNDECIDED : EXIT_SUCCESS;
}
