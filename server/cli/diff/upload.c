#include "server/cli/diff/upload.h"

#include <stdio.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "server/base/json_member.h"
#include "server/cli/push/push_path.h"
#include "server/cli/record/run.h"

bool upload_check_server(Client *client, GError **error) {
    static const char *const roles[] = {"upload", "write", "admin", NULL};
    g_autoptr(json_t) session = client_get(client, "/api/v1/session", error);
    return session && (g_strv_contains(roles, text_in(session, "role")) ||
                       fail(error, ERROR_FORBIDDEN,
                            "%s takes uploads only with a token of the role upload; set "
                            "STACKYARD_TOKEN",
                            client_url(client)));
}

static char *side_label(SideIndex side) {
    return g_strconcat(SIDE_LABEL "=", side_name(side), NULL);
}

static char **labels_of(const DiffArguments *arguments, SideIndex side, const char *comparison) {
    g_auto(GStrv) given = diff_arguments_labels(arguments, side);
    g_autofree char *own = side_label(side);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)given);
    g_strv_builder_add_many(all, comparison, own, NULL);
    return g_strv_builder_end(all);
}

/* `sent` counts the runs of both sides, which go in turns. */
static char *advice_after(unsigned sent, unsigned runs, const Client *client,
                          const Recorder *recorder, const PushOptions options[SIDE_COUNT]) {
    GString *advice = g_string_new("stackyard: the other recordings are kept; to send them, run\n");
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        g_autofree char *files = recorder_pattern(recorder, side);
        g_autofree char *command = push_options_command(&options[side], client, files);
        if (sent <= SIDE_COUNT * (runs - 1) + side)
            g_string_append_printf(advice, "    %s\n", command);
    }
    return g_string_free(advice, FALSE);
}

static bool push_all(Client *client, const Recorder *recorder, unsigned runs,
                     const PushOptions options[SIDE_COUNT]) {
    for (unsigned sent = 0; sent < SIDE_COUNT * runs; sent++) {
        SideIndex side = sent % SIDE_COUNT;
        g_autofree char *path = recorder_path(recorder, side, sent / SIDE_COUNT);
        g_autofree char *advice = advice_after(sent, runs, client, recorder, options);
        say_if_interrupted(advice);
        PushResult result = push_path(client, &options[side], path);
        say_if_interrupted(NULL);
        /* An incomplete one is stored, and would count twice if it were sent again. */
        if (result != PUSH_DONE && result != PUSH_INCOMPLETE) {
            fputs(advice, stderr);
            return false;
        }
        unlink(path);
    }
    return true;
}

static char *link_to(Client *client, const DiffArguments *arguments, const char *comparison) {
    g_autoptr(GString) target = g_string_new("/api/v1/diff?limit=1");
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const char *key = side == SIDE_BASE ? "base.match" : "match";
        g_autofree char *own = side_label(side);
        target_add(target, key, comparison);
        target_add(target, key, own);
    }
    diff_arguments_add_options(arguments, target);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) diff = client_get(client, target->str, &error);
    if (!diff)
        cli_say("the runs are stored, but there is no link: %s", error->message);
    return diff ? g_strdup(text_in(diff, "url")) : NULL;
}

char *upload_runs(Client *client, Recorder *recorder, unsigned runs) {
    const DiffArguments *arguments = recorder->arguments;
    g_autofree char *comparison =
        g_strdup_printf(COMPARISON_LABEL "=%08x%08x", g_random_int(), g_random_int());
    g_auto(GStrv) base = labels_of(arguments, SIDE_BASE, comparison);
    g_auto(GStrv) candidate = labels_of(arguments, SIDE_CANDIDATE, comparison);
    PushOptions options[SIDE_COUNT] = {arguments->push, arguments->push};
    options[SIDE_BASE].labels = base;
    options[SIDE_CANDIDATE].labels = candidate;
    options[SIDE_BASE].quiet = options[SIDE_CANDIDATE].quiet = true;
    cli_say("uploading %u runs with the label %s", SIDE_COUNT * runs, comparison);
    recorder->keeps_files = !push_all(client, recorder, runs, options);
    return recorder->keeps_files ? NULL : link_to(client, arguments, comparison);
}
