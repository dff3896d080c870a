#include "server/cli/record/node_logs.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "server/host/runtimes.h"

#define ASKED_FOR "(?m)^(?!v8-version,|v8-platform,|new,|delete,|heap-capacity,|heap-available,)."

enum {
    LEVELS_BELOW = 3
};

static void remove_if_unwanted(const char *path, time_t since) {
    struct stat file;
    g_autofree char *text = NULL;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() &&
        file.st_mtime >= since && g_file_get_contents(path, &text, NULL, NULL) &&
        !text_has_pattern(text, ASKED_FOR))
        unlink(path);
}

static void remove_in(const char *folder, unsigned levels, time_t since) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        if (name_matches("isolate-0x*-v8.log", entry->d_name))
            remove_if_unwanted(path, since);
        else if (levels && entry->d_type == DT_DIR && entry->d_name[0] != '.' &&
                 !g_str_equal(entry->d_name, "node_modules"))
            remove_in(path, levels - 1, since);
    }
    closedir(listing);
}

void node_logs_remove(time_t since) {
    g_autofree char *folder = g_get_current_dir();
    remove_in(folder, LEVELS_BELOW, since);
    for (char *slash; (slash = strrchr(folder, '/')) > folder;) { /* npm runs in a package's root */
        *slash = '\0';
        remove_in(folder, 0, since);
    }
}
