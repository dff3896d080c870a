#include <math.h>
#include <stdio.h>

#include "server/base/json_member.h"
#include "server/cli/common/server_option.h"
#include "server/export/diff_markdown.h"

enum {
    EXIT_REGRESSION = 3
};

static int judge(const json_t *diff, double percent) {
    const json_t *total = json_object_get(diff, "total"), *rows = json_object_get(diff, "rows");
    if (g_str_equal(text_in(total, "verdict"), "unknown")) {
        cli_say("--fail-over cannot be judged: each side needs at least two runs");
        return EXIT_FAILURE;
    }
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double increase = number_in(row, "after") - number_in(row, "before"),
               baseline = number_in(total, "before");
        if (g_str_equal(text_in(row, "verdict"), "increase") &&
            100 * increase > percent * baseline) {
            cli_say("%s grew by %.2f%% of the baseline's total, which is over %g%%",
                    text_in(row, "name"), 100 * increase / baseline, percent);
            status = EXIT_REGRESSION;
        }
    }
    return status;
}

static void add_all(GString *target, const char *key, char **values) {
    for (; *values; values++)
        target_add(target, key, *values);
}

static bool read_percent(const char *text, double *percent) {
    char *end = NULL;
    *percent = g_ascii_strtod(text, &end);
    return (end != text && (!*end || g_str_equal(end, "%")) && *percent >= 0 &&
            isfinite(*percent)) ||
           !cli_usage_error("--fail-over: \"%s\" is not a percentage such as 2 or 0.5", text);
}

int command_diff(char **arguments) {
    g_auto(GStrv) base = NULL;
    g_auto(GStrv) candidate = NULL;
    g_autofree char *fail_over = NULL, *event = NULL, *measure = NULL, *server = NULL;
    /* clang-format off */
    const GOptionEntry options[] = {
        {"base", 0, 0, G_OPTION_ARG_STRING_ARRAY, &base,
         "A label that the baseline's runs have; repeatable", "K=V"},
        {"candidate", 0, 0, G_OPTION_ARG_STRING_ARRAY, &candidate,
         "A label that the candidate's runs have; repeatable", "K=V"},
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &fail_over,
         "Exit 3 if a function's significant increase is over this share of the baseline", "PERCENT"},
        {"event", 0, 0, G_OPTION_ARG_STRING, &event,
         "The event to compare (the candidate's default)", "NAME"},
        {"measure", 0, 0, G_OPTION_ARG_STRING, &measure,
         "absolute (the default), share, or per:LABEL", "MEASURE"},
        server_option(&server),
        {0},
    };
    /* clang-format on */
    g_auto(GStrv) operands =
        cli_parse(arguments, (Usage){NULL,
                                     "Compares two sets of runs, and prints the result as "
                                     "Markdown.\nA token is taken from $STACKYARD_TOKEN.",
                                     options});
    double percent = 0;
    if (!operands || (fail_over && !read_percent(fail_over, &percent)))
        return EXIT_USAGE;
    if (*operands)
        return cli_usage_error("\"%s\" needs its own --base or --candidate", *operands);
    if (!base || !candidate)
        return cli_usage_error(
            "diff needs both sides, as in --base commit=4f2a --candidate commit=9c1e");
    g_autoptr(Client) client = server_client(server);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;

    g_autoptr(GString) target = g_string_new("/api/v1/diff");
    add_all(target, "base.match", base);
    add_all(target, "match", candidate);
    add_all(target, "event", (char *[]){event, NULL});
    add_all(target, "measure", (char *[]){measure, NULL});
    g_autoptr(json_t) diff = client_get(client, target->str, &error);
    if (!diff)
        return cli_failure(error);
    g_autoptr(GString) markdown = diff_to_markdown(diff);
    if (fputs(markdown->str, stdout) < 0 || fflush(stdout) != 0) {
        cli_say("cannot write the output");
        return EXIT_FAILURE;
    }
    return fail_over ? judge(diff, percent) : EXIT_SUCCESS;
}
