/* What a judgement says of each kind of change. Every case is tried on many simulated runs. */
#include <math.h>

#include "server/stats/gate.h"
#include "tests/unit/support/simulation.h"

enum {
    TRIALS = 40,
    ENOUGH = 34 /* of them; chance adds a finding to some */
};

typedef struct {
    const char *name;
    /* Lines of "STACK BEFORE AFTER" in samples. With `is_whole` they are the program, and otherwise
     * they are added to one of 40 functions and 20,000 samples. */
    const char *stacks;
    /* The findings but the total's, in order of name: + - or ~ (moved) and a function, with ^ and
     * its cause if it has one, or a caller in brackets. "*" stands for any that have a cause. */
    const char *findings;
    bool fails_at_2_percent, is_whole;
    double everything; /* what multiplies all of the candidate, if not 0 */
} Case;

static const Case cases[] = {
    {"rename", "main;old 2000 0\nmain;new 0 2000", "~new ~old"},
    {"rename-under-many-callers",
     "main;part1;old 900 0\nmain;part2;old 900 0\nmain;part1;new 0 900\nmain;part2;new 0 900",
     "~new ~old"},
    {"rename-of-a-caller",
     "main;old;f1 900 0\nmain;old;g 900 0\nmain;new;f1 0 900\nmain;new;g 0 900", ""},
    {"rename-of-a-class",
     "main;A::run 300 0\nmain;A::run;A::step 2000 0\nmain;B::run 0 300\nmain;B::run;B::step 0 2000",
     "~A::run ~A::step ~B::run ~B::step"},
    {"rename-and-slower", "main;old 2000 0\nmain;new 0 3000", "+new ~old", true},
    {"rename-and-a-little-slower", "main;old 6000 0\nmain;new 0 6060", "~new ~old"},
    {"rename-beside-a-regression", "main;old 2000 0\nmain;new 0 2000\nmain;slow 2000 4000",
     "~new ~old +slow", true},
    {"rename-above-a-regression",
     "main;old;g 2000 0\nmain;old;h 2000 0\nmain;new;g 0 2000\nmain;new;h 0 3000", "+h", true},
    {"inlining", "main;outer 1000 3000\nmain;outer;inner 2000 0", "~inner ~outer"},
    {"inlining-at-one-call",
     "main;outer 1000 3000\nmain;outer;inner 2000 0\nmain;part1;inner 1000 1000", "~inner ~outer"},
    {"outlining", "main;outer 3000 1000\nmain;outer;inner 0 2000", "~inner ~outer"},
    {"outlining-with-callees",
     "main;outer 3000 2000\nmain;outer;g 900 0\nmain;outer;inner 0 1000\nmain;outer;inner;g 0 900",
     "~inner ~outer"},
    {"split", "main;all 3000 0\nmain;half 0 1500\nmain;rest 0 1500", "~all ~half ~rest"},
    {"split-from-a-sibling", "main;all 3000 1500\nmain;half 0 1500", "~all ~half"},
    {"a-new-wrapper", "main;part1;g 2000 0\nmain;part1;wrapper;g 0 2000", ""},
    {"called-from-elsewhere", "main;part1;g 2000 0\nmain;part2;g 0 2000", ""},
    {"slower-beside-faster", "main;slow 2000 3000\nmain;fast 3000 2000", "-fast +slow", true},
    {"new-beside-gone-elsewhere", "main;part1;new 0 1000\nmain;part2;old 1000 0", "+new -old",
     true},
    {"new-function", "main;new 0 1000", "+new", true},

    {"shared-callee-under-one-caller",
     "main;part1;copy 1500 1500\nmain;part2;copy 1500 1500\nmain;run;encode;copy 500 1500\n"
     "main;run;encode 500 500",
     "+copy^encode [+encode]", true},
    {"shared-callee-everywhere", "main;part1;copy 1500 2000\nmain;part2;copy 1500 2000", "+copy",
     true},
    {"shared-caller-everywhere",
     "main;part1;alloc;a 800 1200\nmain;part1;alloc;b 800 1200\nmain;part2;alloc;a 800 1200\n"
     "main;part2;alloc;b 800 1200",
     "+a^alloc [+alloc] +b^alloc", true},
    {"new-caller-of-old-functions", "main;audit;f0 0 700\nmain;audit;f1 0 700", "* [+audit]", true},
    {"deepest-caller",
     "main;top;mid;low;a 1000 1400\nmain;top;mid;low;b 1000 1400\nmain;top;c 1000 1000",
     "+a^low +b^low [+low]", true},
    {"whole-subtree",
     "main;top;x;a 900 1400\nmain;top;x;b 900 1400\nmain;top;y;c 900 1400\nmain;top;y;d 900 1400",
     "* [+top]", true},
    {"recursion", "main;walk;a 900 1400\nmain;walk;step;walk;b 900 1400", "* [+walk]", true},
    {"two-unrelated", "main;part1;a 500 1100\nmain;part1;b 500 1100\nmain;part1;c 4000 4000",
     "+a +b", true},
    {"faster-caller", "main;top;a 1400 1000\nmain;top;b 1400 1000", "* [-top]"},

    {"most-of-the-weight", "main;hot 200000 230000", "+hot", true},
    {"one-of-one", "main;a 9000 12000", "+a", true, true},
    {"one-of-two", "main;a 9000 12000\nmain;b 3000 3000", "+a", true, true},
    {"two-of-three", "main;a 9000 14000\nmain;b 3000 6000\nmain;c 3000 3000", "+a +b", true, true},
    {"longer-runs", "", "", true, .everything = 3},
    {"longer-runs-with-a-fixed-start", "main;start 600 200", "", true, .everything = 3},
    {"longer-runs-with-a-regression", "main;slow 2000 3000", "+slow", true, .everything = 3},
    {"shorter-runs", "main;start 600 1800", "", .everything = 1 / 3.0},
    {"light-functions-follow-the-total",
     "main;hot 9000 0\nmain;steady 6000 6000\nmain;a 600 240\nmain;b 600 240\nmain;c 600 240\n"
     "main;d 600 240\nmain;e 600 240",
     "-a -b -c -d -e -hot", false, true},
    {"most-functions-under-one-caller",
     "main;big;a 3000 4500\nmain;big;b 3000 4500\nmain;big;c 3000 4500\nmain;big;d 3000 4500\n"
     "main;big;e 3000 4500\nmain;big;f 3000 4500\nmain;small;g 4000 4000",
     "[+big]", true, true},
};

static Simulated *program_of(const Case *tried) {
    Simulated *program = tried->is_whole ? simulated_new() : simulated_zipf(40, 2e4);
    g_auto(GStrv) lines = g_strsplit(tried->stacks, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        Path *path = simulated_path(program, words[0]);
        path->before += g_ascii_strtod(words[1], NULL);
        path->after += g_ascii_strtod(words[2], NULL);
    }
    if (tried->everything > 0)
        simulated_slow_down(program, "main", tried->everything);
    return program;
}

static int by_name(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return strcmp(a + strspn(a, "[+-~"), b + strspn(b, "[+-~"));
}

static char *findings_of(const Judgement *judgement, char **names, bool folds_caused) {
    static const char signs[] = "+-~";
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < judgement->rows.count; i++) {
        const Change *row = &judgement->rows.at[i];
        if (row->verdict != VERDICT_NOISE && !(folds_caused && row->cause))
            g_ptr_array_add(words,
                            g_strdup_printf("%c%s%s%s", signs[row->verdict], names[row->column],
                                            row->cause ? "^" : "", names[row->cause]));
    }
    for (uint32_t i = 0; i < judgement->callers.count; i++) {
        const Change *caller = &judgement->callers.at[i];
        g_ptr_array_add(words,
                        g_strdup_printf("[%c%s]", signs[caller->verdict], names[caller->column]));
    }
    g_ptr_array_sort(words, by_name);
    if (folds_caused)
        g_ptr_array_insert(words, 0, g_strdup("*"));
    g_ptr_array_add(words, NULL);
    return g_strjoinv(" ", (char **)words->pdata);
}

static void test_case(const void *data) {
    const Case *tried = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Simulated) program = program_of(tried);
    unsigned right = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        g_auto(Experiment) experiment =
            simulated_experiment(program, &(Conditions){5, 5, 0.02, 0.015, 0.4}, random);
        g_auto(Judgement) judgement = judge(&experiment);
        count_findings(&judgement);
        g_auto(Gate) gate = gate_of(&judgement, 0.02);
        g_autofree char *found =
            findings_of(&judgement, (char **)program->names->pdata, *tried->findings == '*');
        if (g_str_equal(found, tried->findings) &&
            (gate.verdict == GATE_FAIL) == tried->fails_at_2_percent)
            right++;
        else
            g_test_message("found \"%s\"; the gate %s", found,
                           gate.verdict == GATE_FAIL ? "failed" : "did not fail");
    }
    g_assert_cmpuint(right, >=, ENOUGH);
}

/* Three runs of each side, of two functions, with exactly these values. */
static Judgement judge_values(const double values[6][2], bool are_counts) {
    g_autoptr(Simulated) program = simulated_new();
    simulated_path(program, "a");
    simulated_path(program, "b");
    g_auto(Experiment) experiment = {0};
    for (int run = 0; run < 6; run++)
        experiment_add_run(&experiment, program, run >= 3,
                           (double[]){0, values[run][0], values[run][1]}, are_counts);
    experiment_finish(&experiment);
    Judgement judgement = judge(&experiment);
    count_findings(&judgement);
    return judgement;
}

static void test_identical_runs_are_taken_as_poisson(void) {
    const double few[6][2] = {{30, 90}, {30, 90}, {30, 90}, {36, 90}, {36, 90}, {36, 90}},
                 many[6][2] = {{3e6, 9e6},  {3e6, 9e6},  {3e6, 9e6},
                               {36e5, 9e6}, {36e5, 9e6}, {36e5, 9e6}};
    g_auto(Judgement) samples = judge_values(few, true);
    g_assert_cmpuint(count_findings(&samples), ==, 0);
    g_auto(Judgement) bytes = judge_values(many, false);
    g_assert_cmpint(bytes.rows.at[0].verdict, ==, VERDICT_INCREASE);
    g_assert_cmpfloat_with_epsilon(bytes.rows.at[0].change, 6e5, 1);
    g_assert_cmpint(bytes.rows.at[1].verdict, ==, VERDICT_NOISE);
}

static void test_empty_runs(void) {
    const double none[6][2] = {{0}}, after[6][2] = {{0}, {0}, {0}, {900, 1}, {910, 0}, {890, 2}};
    g_auto(Judgement) empty = judge_values(none, true);
    g_assert_cmpuint(empty.rows.count + count_findings(&empty), ==, 0);
    g_auto(Judgement) appeared = judge_values(after, true);
    g_assert_cmpint(appeared.total.verdict, ==, VERDICT_INCREASE);
    g_assert_cmpint(appeared.rows.at[0].verdict, ==, VERDICT_INCREASE);
    g_assert_cmpfloat(appeared.rows.at[0].change, ==, 900);
    g_assert_cmpfloat(appeared.common_factor, ==, 1);
}

static void test_common_factor(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Simulated) program = simulated_zipf(40, 2e4);
    simulated_slow_down(program, "main", 3);
    simulated_slow_down(program, "f0", 1.5);
    g_auto(Experiment) experiment =
        simulated_experiment(program, &(Conditions){5, 5, 0.01, 0.01}, random);
    g_auto(Judgement) judgement = judge(&experiment);
    g_assert_cmpint(judgement.common_verdict, ==, VERDICT_INCREASE);
    g_assert_cmpfloat_with_epsilon(judgement.common_factor, 3, 0.08);
    const Change *row = change_in(&judgement.rows, simulated_column(program, "f0"));
    g_assert_cmpfloat_with_epsilon(row->change / row->before, 0.5, 0.06);
}

static void test_gate_says_what_is_settled(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Simulated) program = simulated_zipf(40, 2e4);
    g_auto(Experiment) experiment =
        simulated_experiment(program, &(Conditions){5, 5, 0.05, 0.01}, random);
    g_auto(Judgement) judgement = judge(&experiment);
    g_auto(Gate) loose = gate_of(&judgement, 0.5);
    g_assert_cmpint(loose.verdict, ==, GATE_PASS);
    g_auto(Gate) usual = gate_of(&judgement, 0.03);
    g_assert_cmpint(usual.verdict, ==, GATE_UNDECIDED);
    g_assert_true(usual.functions_settled && !usual.total_settled);
    g_auto(Gate) tight = gate_of(&judgement, 0.002);
    g_assert_false(tight.functions_settled);
    g_assert_cmpuint(tight.runs_needed, >, 5);
    g_auto(Gate) zero = gate_of(&judgement, 0);
    g_assert_cmpuint(zero.runs_needed, ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/judge/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/judge/identical-runs", test_identical_runs_are_taken_as_poisson);
    g_test_add_func("/judge/empty-runs", test_empty_runs);
    g_test_add_func("/judge/common-factor", test_common_factor);
    g_test_add_func("/judge/gate-says-what-is-settled", test_gate_says_what_is_settled);
    return g_test_run();
}
