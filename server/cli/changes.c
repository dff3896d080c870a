#include <stdio.h>

#include "server/cli/common/server_option.h"
#include "server/export/changes_markdown.h"
#include "server/export/diff_json.h"
#include "server/export/figures.h"

static int status_of_gate(const json_t *reply) {
    const json_t *gate = json_object_get(reply, "gate"), *over = json_object_get(gate, "over");
    if (g_str_equal(text_in(gate, "verdict"), "unknown")) {
        cli_say("--fail-over cannot be judged: a scan needs at least %.0f %s, and has %.0f",
                number_in(reply, "min_runs"), is_of_series(reply) ? "intervals" : "runs",
                number_in(reply, "profiles"));
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < json_array_size(over); i++) {
        const json_t *change = json_array_get(json_object_get(reply, "changes"),
                                              (size_t)json_integer_value(json_array_get(over, i)));
        cli_say("%s grew by %.2f%% of the total, which is over %g%%",
                g_str_equal(text_in(change, "kind"), "total") ? "the total"
                                                              : text_in(change, "name"),
                number_in(change, "remaining_percent"), number_in(gate, "threshold"));
    }
    return json_array_size(over) ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static void add_if_given(GString *target, const char *key, const char *value) {
    if (value)
        target_add(target, key, value);
}

int command_changes(char **arguments) {
    g_auto(GStrv) matches = NULL;
    g_autofree char *from = NULL, *to = NULL, *fail_over = NULL, *since = NULL;
    g_autofree char *event = NULL, *measure = NULL, *source = NULL, *server = NULL;
    /* clang-format off */
    const GOptionEntry options[] = {
        {"source", 0, 0, G_OPTION_ARG_STRING, &source, "profiles (the default) or series", "SOURCE"},
        {"match", 0, 0, G_OPTION_ARG_STRING_ARRAY, &matches,
         "A label that the runs have; repeatable", "K=V"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &from,
         "Leave out earlier runs; such as now-90d", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &to, "Leave out later runs", "TIME"},
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &fail_over,
         "Exit 3 if an increase of over this share of the total still stands", "PERCENT"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &since,
         "With --fail-over: pass over increases that have been visible for longer, such as 7d", "AGE"},
        {"event", 0, 0, G_OPTION_ARG_STRING, &event,
         "The event to scan (the newest run's default)", "NAME"},
        {"measure", 0, 0, G_OPTION_ARG_STRING, &measure,
         "absolute (the default), rate (that of series), share, or per:LABEL", "MEASURE"},
        server_option(&server),
        {0},
    };
    /* clang-format on */
    g_auto(GStrv) operands =
        cli_parse(arguments, (Usage){NULL,
                                     "Finds the lasting changes in a history of runs, and prints "
                                     "them as Markdown.\nA token is taken from $STACKYARD_TOKEN.",
                                     options});
    uint64_t age = 0;
    if (!operands || !cli_age("--since", since, &age))
        return EXIT_USAGE;
    if (*operands)
        return cli_usage_error("\"%s\" needs its own --match", *operands);
    if (!matches)
        return cli_usage_error(
            "changes needs the runs of one benchmark, as in --match bench=parse");
    if (fail_over && !threshold_parse(fail_over, &(double){0}))
        return cli_usage_error("--fail-over: \"%s\" is not a percentage such as 2 or 0.5",
                               fail_over);
    if (since && !fail_over)
        return cli_usage_error("--since needs --fail-over; --from leaves out older runs");
    g_autoptr(Client) client = server_client(server);
    if (!client)
        return EXIT_USAGE;

    g_autoptr(GString) target = g_string_new("/api/v1/changes");
    for (char **match = matches; *match; match++)
        target_add(target, "match", *match);
    g_autofree char *since_time = since ? g_strconcat("now-", since, NULL) : NULL;
    add_if_given(target, "source", source);
    add_if_given(target, "from", from);
    add_if_given(target, "to", to);
    add_if_given(target, "threshold", fail_over);
    add_if_given(target, "since", since_time);
    add_if_given(target, "event", event);
    add_if_given(target, "measure", measure);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) reply = client_get(client, target->str, &error);
    if (!reply)
        return cli_failure(error);
    if (number_in(reply, "profiles") == 0) {
        cli_say("%s",
                is_of_series(reply) ? "no series has samples in that range" : "no run matches");
        return EXIT_FAILURE;
    }
    g_autoptr(GString) markdown = changes_to_markdown(reply);
    if (fputs(markdown->str, stdout) < 0 || fflush(stdout) != 0) {
        cli_say("cannot write the output");
        return EXIT_FAILURE;
    }
    return fail_over ? status_of_gate(reply) : EXIT_SUCCESS;
}
