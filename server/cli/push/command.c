#include "server/cli/common/cli.h"
#include "server/cli/push/push_path.h"

int command_push(char **arguments) {
    g_auto(PushOptions) options = {0};
    const GOptionEntry entries[] = {PUSH_OPTION_ENTRIES(options), {0}};
    g_auto(GStrv) paths = cli_parse(
        arguments, (Usage){"FILE_OR_FOLDER...",
                           "Uploads each recording (or --threads folder, or - for standard input) "
                           "with the symbol files\nthat the server lacks, and prints its URL. A "
                           "token is taken from $STACKYARD_TOKEN.",
                           entries});
    if (!paths)
        return EXIT_USAGE;
    if (!*paths)
        return cli_usage_error("push takes at least one file, such as perf.data");
    g_autoptr(Client) client = push_options_client(&options);
    if (!client)
        return EXIT_USAGE;
    int status = EXIT_SUCCESS;
    for (char **path = paths; *path; path++)
        if (push_path(client, &options, *path) != PUSH_DONE)
            status = EXIT_FAILURE;
    return status;
}
