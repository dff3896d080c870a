#include "server/cli/push/options.h"

#include <errno.h>

#include "server/base/shell.h"

void push_options_clear(PushOptions *options) {
    g_free(options->server);
    g_free(options->sources);
    g_strfreev(options->labels);
    g_strfreev(options->symbol_paths);
}

/* The server checks them too, but that would be only after a long recording. */
static bool check_labels(char **labels) {
    for (char **label = labels; label && *label; label++)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_.-]*=", *label, 0, 0))
            return !cli_usage_error("--label: \"%s\" is not KEY=VALUE, with a key of letters, "
                                    "digits, '_', '.' and '-' that starts with a letter",
                                    *label);
    return true;
}

bool push_options_drop_original(const PushOptions *options) {
    return options->labels &&
           g_strv_contains((const char *const *)options->labels, "_original=drop");
}

static bool check_sources(const PushOptions *options) {
    if (options->sources && push_options_drop_original(options))
        return !cli_usage_error("--sources: a profile with _original=drop takes no attachments");
    return cli_folders("--sources", (char *[]){options->sources, NULL});
}

bool push_options_check(const PushOptions *options) {
    return check_labels(options->labels) && cli_folders("--symbol-path", options->symbol_paths) &&
           check_sources(options);
}

Client *push_options_client(const PushOptions *options) {
    return push_options_check(options) ? server_client(options->server) : NULL;
}

static void add_word(GString *command, const char *word) {
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
}

static void add_option(GString *command, const char *name, char *const *values) {
    for (char *const *value = values; value && *value; value++) {
        add_word(command, name);
        add_word(command, *value);
    }
}

char *push_options_command(const PushOptions *options, const Client *client, const char *files) {
    GString *command = g_string_new(NULL);
    add_word(command, program_invocation_name);
    add_word(command, "push");
    g_string_append_printf(command, " %s", files);
    add_option(command, "--label", options->labels);
    add_option(command, "--sources", (char *[]){options->sources, NULL});
    add_option(command, "--symbol-path", options->symbol_paths);
    add_word(command, "--server");
    add_word(command, options->server ? options->server : client_url(client));
    return g_string_free(command, FALSE);
}
