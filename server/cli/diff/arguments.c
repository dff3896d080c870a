#include "server/cli/diff/arguments.h"

#include "server/cli/record/launch.h"

#include "server/export/diff_json.h"

enum {
    DEFAULT_PERCENT = 2,
    DEFAULT_MAX_SECONDS = 600,
};

void diff_arguments_clear(DiffArguments *arguments) {
    for (SideArguments *side = arguments->sides; side < arguments->sides + SIDE_COUNT; side++) {
        g_strfreev(side->matches);
        g_free(side->from);
        g_free(side->to);
        g_strfreev(side->tags);
        g_free(side->command);
        g_strfreev(side->labels);
    }
    g_free(arguments->source);
    g_free(arguments->event);
    g_free(arguments->runtime);
    g_free(arguments->measure);
    push_options_clear(&arguments->push);
}

char **diff_arguments_labels(const DiffArguments *arguments, SideIndex side) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (arguments->push.labels)
        g_strv_builder_addv(all, (const char **)arguments->push.labels);
    if (arguments->sides[side].labels)
        g_strv_builder_addv(all, (const char **)arguments->sides[side].labels);
    return g_strv_builder_end(all);
}

void diff_arguments_add_options(const DiffArguments *arguments, GString *target) {
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    if (arguments->measure)
        target_add(target, "measure", arguments->measure);
    if (arguments->has_threshold)
        target_add(target, "threshold",
                   g_ascii_formatd(percent, sizeof percent, "%.15g", arguments->percent));
}

static bool read_threshold(DiffArguments *arguments, const char *text) {
    arguments->has_threshold = text != NULL;
    arguments->percent = DEFAULT_PERCENT;
    if (!text)
        return !arguments->fail_undecided || !cli_usage_error("--fail-undecided needs --fail-over");
    return threshold_parse(text, &arguments->percent) ||
           !cli_usage_error("--fail-over: \"%s\" is not a percentage such as 2 or 0.5", text);
}

json_t *diff_arguments_label_object(const DiffArguments *arguments, SideIndex side) {
    json_t *object = json_object();
    g_auto(GStrv) labels = diff_arguments_labels(arguments, side);
    for (char **label = labels; *label; label++) {
        g_auto(GStrv) pair = g_strsplit(*label, "=", 2);
        if (**label != '_')
            json_object_set_new(object, pair[0], json_string(pair[1]));
    }
    return object;
}

static bool is_given(const GOptionEntry *entry) {
    return entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data
                                           : *(void **)entry->arg_data != NULL;
}

/* `recording` are the options that only recording has a use for. */
static bool check_stored(const DiffArguments *arguments, const GOptionEntry *recording) {
    const SideArguments *base = &arguments->sides[SIDE_BASE];
    bool is_series = !g_strcmp0(arguments->source, "series");
    if (is_series && (!arguments->sides[SIDE_CANDIDATE].matches ||
                      !(base->matches || base->from || base->to || base->tags)))
        return !cli_usage_error("diff needs --candidate, as in service=api, and for the baseline "
                                "--base, --base-from, --base-to or --base-tag");
    if (!is_series && (!base->matches || !arguments->sides[SIDE_CANDIDATE].matches))
        return !cli_usage_error("diff needs both sides, as in --base commit=4f2a --candidate "
                                "commit=9c1e, or --base-command ./old --candidate-command ./new");
    for (const GOptionEntry *entry = recording; entry->long_name; entry++)
        if (is_given(entry) && !g_str_equal(entry->long_name, "server"))
            return !cli_usage_error("--%s needs --base-command and --candidate-command",
                                    entry->long_name);
    return true;
}

static bool check_side(const DiffArguments *arguments, SideIndex side) {
    const char *name = side_name(side), *command = arguments->sides[side].command;
    if (!command || !*command)
        return !cli_usage_error("diff needs a command for both sides; give --%s-command", name);
    if (arguments->sides[side].matches)
        return !cli_usage_error("--%s selects stored runs; to label new ones, use --%s-label", name,
                                name);
    if (arguments->source || arguments->sides[side].from || arguments->sides[side].to)
        return !cli_usage_error(
            "--source and the times select what is stored, and commands are recorded now");
    if (arguments->sides[side].tags)
        return !cli_usage_error("--%stag is for stored runs; perf's samples have no tags",
                                side == SIDE_BASE ? "base-" : "");
    PushOptions push = arguments->push;
    g_auto(GStrv) labels = push.labels = diff_arguments_labels(arguments, side);
    if (!push_options_check(&push))
        return false;
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **label = labels; *label; label++) {
        if (g_str_has_prefix(*label, COMPARISON_LABEL "=") ||
            g_str_has_prefix(*label, SIDE_LABEL "="))
            return !cli_usage_error("%s: diff sets that label itself; use another key", *label);
        if (!g_hash_table_add(keys, g_strndup(*label, strcspn(*label, "="))))
            return !cli_usage_error("%s: the %s runs already have that key", *label, name);
    }
    return true;
}

/* A missing label would otherwise come to light only after the recording. */
static bool read_measure(DiffArguments *arguments) {
    g_autoptr(GError) error = NULL;
    Measure *measure = &arguments->parsed_measure;
    if (!measure_parse(arguments->measure, measure, &error))
        return !cli_usage_error("--%s", error->message);
    for (SideIndex side = 0; measure->kind == MEASURE_PER_LABEL && side < SIDE_COUNT; side++) {
        g_autoptr(json_t) labels = diff_arguments_label_object(arguments, side);
        double divisor = 0;
        if (!measure_divisor(*measure, &(RunFacts){.labels = labels}, &divisor, NULL))
            return !cli_usage_error("--measure %s needs --%s-label %s=NUMBER", measure->name,
                                    side_name(side), measure->label);
    }
    return true;
}

static bool read_amounts(DiffArguments *arguments, const char *runs, const char *frequency,
                         const char *max_time) {
    arguments->max_seconds = DEFAULT_MAX_SECONDS;
    if (!cli_count("--runs", runs, &arguments->runs) ||
        !cli_count("--frequency", frequency, &arguments->frequency) ||
        !cli_age("--max-time", max_time, &arguments->max_seconds))
        return false;
    if (runs && arguments->runs < FEWEST_RUNS)
        return !cli_usage_error("--runs: each side needs at least two runs");
    return !(runs && max_time) || !cli_usage_error("give either --runs or --max-time");
}

bool diff_arguments_parse(DiffArguments *arguments, char **words) {
    SideArguments *base = &arguments->sides[SIDE_BASE],
                  *candidate = &arguments->sides[SIDE_CANDIDATE];
    g_autofree char *fail_over = NULL, *runs = NULL, *frequency = NULL, *max_time = NULL;
    /* clang-format off */
    const GOptionEntry entries[] = {
        {"base", 0, 0, G_OPTION_ARG_STRING_ARRAY, &base->matches,
         "A label that the baseline's stored runs have; repeatable", "K=V"},
        {"candidate", 0, 0, G_OPTION_ARG_STRING_ARRAY, &candidate->matches,
         "A label that the candidate's stored runs have; repeatable", "K=V"},
        {"source", 0, 0, G_OPTION_ARG_STRING, &arguments->source,
         "profiles (the default) or series", "SOURCE"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &candidate->from,
         "Where the candidate's range starts, such as now-10min", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &candidate->to, "Where it ends", "TIME"},
        {"base-from", 0, 0, G_OPTION_ARG_STRING, &base->from,
         "Where the baseline's range starts", "TIME"},
        {"base-to", 0, 0, G_OPTION_ARG_STRING, &base->to, "Where it ends", "TIME"},
        {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &candidate->tags,
         "Compare only the stored runs' samples with this tag; repeatable", "K=V"},
        {"base-tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &base->tags,
         "The same for the baseline, in place of --tag", "K=V"},
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &fail_over,
         "Exit 3 if the total, a caller or a function rose by over this share of the baseline", "PERCENT"},
        {"fail-undecided", 0, 0, G_OPTION_ARG_NONE, &arguments->fail_undecided,
         "Exit 4 if the runs were too few to rule that out", NULL},
        {"event", 0, 0, G_OPTION_ARG_STRING, &arguments->event,
         "The event to compare (the candidate's default)", "NAME"},
        {"measure", 0, 0, G_OPTION_ARG_STRING, &arguments->measure,
         "absolute (the default), rate (that of series), share, or per:LABEL", "MEASURE"},
        {"base-command", 0, 0, G_OPTION_ARG_FILENAME, &base->command,
         "A shell command to record as the baseline", "COMMAND"},
        {"candidate-command", 0, 0, G_OPTION_ARG_FILENAME, &candidate->command,
         "A shell command to record as the candidate", "COMMAND"},
        {"max-time", 0, 0, G_OPTION_ARG_STRING, &max_time,
         "How long to record for at most (10min)", "AGE"},
        {"runs", 0, 0, G_OPTION_ARG_STRING, &runs,
         "The runs of each command (as many as the threshold needs)", "N"},
        {"frequency", 0, 0, G_OPTION_ARG_STRING, &frequency,
         "Samples a second (as many as the threshold needs)", "HZ"},
        runtime_option(&arguments->runtime),
        {"no-upload", 0, 0, G_OPTION_ARG_NONE, &arguments->no_upload,
         "Compare the commands without a server", NULL},
        {"base-label", 0, 0, G_OPTION_ARG_STRING_ARRAY, &base->labels,
         "A label for the baseline's new runs; repeatable", "K=V"},
        {"candidate-label", 0, 0, G_OPTION_ARG_STRING_ARRAY, &candidate->labels,
         "A label for the candidate's new runs; repeatable", "K=V"},
        PUSH_OPTION_ENTRIES(arguments->push),
        {0},
    };
    /* clang-format on */
    g_auto(GStrv) operands = cli_parse(
        words, (Usage){NULL,
                       "Compares two sets of stored runs, or records two commands in turns and "
                       "compares those.\nPrints the result as Markdown. A token is taken from "
                       "$STACKYARD_TOKEN.",
                       entries});
    if (!operands || !read_threshold(arguments, fail_over))
        return false;
    if (base->command || candidate->command) {
        if (*operands)
            return !cli_usage_error("\"%s\" belongs to no option; put each command in quotes",
                                    *operands);
        return check_side(arguments, SIDE_BASE) && check_side(arguments, SIDE_CANDIDATE) &&
               runtime_option_check(arguments->runtime) && read_measure(arguments) &&
               read_amounts(arguments, runs, frequency, max_time);
    }
    if (*operands)
        return !cli_usage_error("\"%s\" needs its own --base or --candidate", *operands);
    const GOptionEntry *recording = entries;
    while (recording->arg_data != &base->command)
        recording++;
    return check_stored(arguments, recording);
}
