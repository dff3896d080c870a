#include "server/cli/record/output.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "decoder/base/text.h"

enum {
    LONGEST_STEM = 100,
    OPEN_FOLDERS = 4
};

bool output_init(Output *output, const char *chosen, const char *program, GError **error) {
    *output = (Output){.path = g_strdup(chosen)};
    if (chosen) {
        stat(chosen, &output->before);
        return true;
    }
    if (!(output->folder = g_dir_make_tmp("stackyard-XXXXXX", error))) {
        g_prefix_error(error, "cannot make a folder for the recording (set TMPDIR): ");
        return false;
    }
    output->path = g_strdup_printf("%s/%.*s%sperf.data", output->folder, LONGEST_STEM,
                                   program ? path_base_name(program) : "", program ? "." : "");
    return true;
}

void output_clear(Output *output) {
    if (output->folder)
        rmdir(output->folder);
    g_free(output->folder);
    g_free(output->path);
}

/* When perf fails it leaves an empty file, or the one from an earlier run. */
static bool was_written(const Output *output, const char *path) {
    struct stat now;
    const struct timespec *then = &output->before.st_mtim;
    if (stat(path, &now) != 0 ||
        (now.st_mtim.tv_sec == then->tv_sec && now.st_mtim.tv_nsec == then->tv_nsec))
        return false;
    if (!S_ISDIR(now.st_mode))
        return now.st_size > 0;
    g_autofree char *data = g_build_filename(path, "data", NULL);
    return stat(data, &now) == 0 && now.st_size > 0;
}

static int by_name(gconstpointer left, gconstpointer right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *output_recordings(const Output *output) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (!output->folder && was_written(output, output->path))
        g_ptr_array_add(paths, g_strdup(output->path));
    g_autoptr(GDir) listing = output->folder ? g_dir_open(output->folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(output->folder, name, NULL);
        if (was_written(output, path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else
            output_discard(output, path);
    }
    g_ptr_array_sort(paths, by_name);
    return paths;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *file,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

void output_discard(const Output *output, const char *recording) {
    if (output->folder)
        nftw(recording, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
