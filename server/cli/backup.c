#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/cli/common/server_option.h"
#include "storage/upkeep/backup_copy.h"

/* libcurl pushes and libarchive pulls, so a thread and a pipe stand between them. */
typedef struct {
    BackupCopy *copy;
    int input;
    GError *error;
} Unpacking;

static void *unpack(void *data) {
    Unpacking *unpacking = data;
    backup_copy_fill(unpacking->copy, unpacking->input, &unpacking->error);
    close(unpacking->input); /* ends the download, if that is still going */
    return NULL;
}

static bool download(Client *client, BackupCopy *copy, GError **error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    Unpacking unpacking = {.copy = copy, .input = ends[0]};
    pthread_t thread;
    if (pthread_create(&thread, NULL, unpack, &unpacking) != 0)
        g_error("cannot start a thread");
    g_autoptr(GError) refusal = NULL;
    client_download(client, "/api/v1/backup", ends[1], &refusal);
    close(ends[1]);
    pthread_join(thread, NULL);

    g_autoptr(GError) failure = unpacking.error;
    if (!failure)
        return true;
    bool never_began = refusal && failure->code == ERROR_UNKNOWN_FORMAT;
    g_propagate_error(error, never_began ? g_steal_pointer(&refusal) : g_steal_pointer(&failure));
    return false;
}

static int report_damage(const char *path) {
    enum {
        MOST_SHOWN = 20
    };
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = g_file_get_contents(path, &text, NULL, NULL)
                              ? g_strsplit(text, "\n", MOST_SHOWN + 1)
                              : NULL;
    for (int i = 0; lines && i < MOST_SHOWN && lines[i] && *lines[i]; i++)
        cli_say("%s", lines[i]);
    cli_say("the server's archive is damaged; the copy has all the rest, and %s lists the damage",
            path);
    return EXIT_FAILURE;
}

int command_backup(char **arguments) {
    g_autofree char *server = NULL;
    const GOptionEntry options[] = {
        server_option(&server),
        {0},
    };
    g_auto(GStrv) folders = cli_parse(
        arguments,
        (Usage){
            "FOLDER",
            "Copies the running server's archive into a new folder, which `serve "
            "--data FOLDER` opens.\nIn team mode an admin's token is taken from $STACKYARD_TOKEN.",
            options});
    if (!folders)
        return EXIT_USAGE;
    if (g_strv_length(folders) != 1)
        return cli_usage_error("backup takes one folder, which must be new or empty");
    g_autoptr(Client) client = server_client(server);
    if (!client)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(BackupCopy) copy = backup_copy_begin(folders[0], &error);
    if (!copy || !download(client, copy, &error))
        return cli_failure(error);
    g_autofree char *size = g_format_size_full(backup_copy_size(copy), G_FORMAT_SIZE_IEC_UNITS);
    cli_say("copied %s into %s", size, folders[0]);
    g_autofree char *damage = backup_copy_damage_path(copy);
    return damage ? report_damage(damage) : EXIT_SUCCESS;
}
