#include "tests/fuzz/host_files.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "server/agent/sending/slice_spool.h"
#include "server/agent/targets/process.h"
#include "server/agent/targets/workload.h"
#include "server/cli/record/given.h"
#include "server/cli/record/survey.h"
#include "server/cli/record/words.h"
#include "server/host/running_process.h"
#include "server/host/this_host.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/folder.h"

#define CONTAINER_ID "0000000000000000000000000000000000000000000000000000000000000000"

static const Cursor *kernel_files; /* while they stand in for the real ones */

static char *take_line(Cursor *part) {
    size_t size = cursor_left(part);
    const uint8_t *end = size ? memchr(part->at, '\n', size) : NULL;
    char *line = cursor_dup(cursor_take(part, end ? (size_t)(end - part->at) : size));
    cursor_skip(part, end != NULL);
    return line;
}

static char *kernel_file(const char *path, size_t *size, GError **error) {
    for (Cursor parts = *kernel_files; cursor_left(&parts);) {
        Cursor file = take_part(&parts);
        g_autofree char *name = take_line(&file);
        if (!g_str_equal(name, path_base_name(path)))
            continue;
        *size = cursor_left(&file);
        return memcpy(g_malloc0(*size + 1), file.at, *size);
    }
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "it is not among the parts");
    return NULL;
}

/* This and the next take the place of GLib's. */
gboolean g_file_get_contents(const char *filename, char **contents, gsize *length, GError **error) {
    if (kernel_files)
        return (*contents = kernel_file(filename, length ? length : &(size_t){0}, error)) != NULL;
    __typeof__(g_file_get_contents) *real = dlsym(RTLD_NEXT, __func__);
    return real(filename, contents, length, error);
}

char *g_file_read_link(const char *filename, GError **error) {
    if (kernel_files)
        return kernel_file(filename, &(size_t){0}, error);
    __typeof__(g_file_read_link) *real = dlsym(RTLD_NEXT, __func__);
    return real(filename, error);
}

static void read_kernel_files(Cursor parts) {
    kernel_files = &parts;
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) process = process_read(1, &error);
    g_assert_true(process ? process_is_alive(process) : error != NULL);
    g_autoptr(RunningProcess) running = running_process_new(1);
    g_assert_true(!running || (running->pid && running->own_pid));
    g_assert_cmpuint(this_host_usable_cpus(), >, 0);
    kernel_files = NULL;
}

static void read_workload(const char *folder, Cursor file) {
    g_autofree char *line = take_line(&file), *cgroup = g_strconcat("/", line, NULL);
    g_autofree char *pod = g_strdelimit(take_line(&file), "/", '_');
    g_autofree char *log = g_strdup_printf("%.100s-" CONTAINER_ID ".log", pod);
    g_autofree char *logs = g_build_filename(folder, "log/containers", NULL);
    g_autofree char *docker = g_build_filename(folder, "lib/docker/containers", CONTAINER_ID, NULL);
    write_file(logs, log, file);
    write_file(docker, "config.v2.json", file);
    g_auto(Workload) workload = workload_of_cgroup(cgroup, folder);
    g_assert_nonnull(workload.instance);
}

static void read_slice(const char *folder, Cursor file) {
    Cursor rest = file;
    g_autofree char *target = take_line(&rest);
    g_autofree char *name = g_strdup_printf("%019d-%08x-%08x.slice", 1, g_str_hash(target), 0);
    write_file(folder, name, file);
    g_autoptr(SliceSpool) spool = slice_spool_open(folder, "http://127.0.0.1", 1 << 20, NULL);
    g_autoptr(GHashTable) skipped = g_hash_table_new(NULL, NULL);
    g_autoptr(SpooledSlice) slice = slice_spool_newest(spool, skipped);
    if (slice) {
        g_assert_cmpstr(slice->target, ==, target);
        g_assert_cmpuint(g_bytes_get_size(slice->pprof), <, cursor_left(&rest));
        slice_spool_remove(spool, slice);
    }
    g_assert_cmpuint(slice_spool_count(spool), ==, 0);
}

/* Words name files to read. Without slashes, those are in `folder`. */
static void read_command(const char *folder, Cursor file) {
    static const GOptionEntry own[] = {
        {"label", 'l', 0, G_OPTION_ARG_STRING}, {"off-cpu", 0, 0, G_OPTION_ARG_NONE}, {0}};
    g_autofree char *line = g_strdelimit(take_line(&file), "/", '_');
    g_autofree char *script = g_strdelimit(cursor_dup(file), "/", '_');
    write_file(folder, "run", cursor_over(script, strlen(script), false));
    g_autofree char *typed = g_strconcat("record ", line, NULL);
    g_auto(GStrv) arguments = g_strsplit(typed, " ", -1);
    g_auto(RecordWords) words = record_words_split(arguments, own);
    Given given = given_read(words.perf);
    g_assert_true(!given.output || given.topics & GIVEN_OUTPUT);
    if (!words.command || !*words.command)
        return;
    g_auto(Fd) before = open(".", O_PATH | O_CLOEXEC);
    g_assert_true(g_setenv("PATH", ".", TRUE) && chdir(folder) == 0);
    g_auto(Survey) survey = survey_command(words.command);
    g_assert_cmpint(fchdir(before), ==, 0);
    g_assert_cmpuint(survey.program, <, survey.word_count);
}

static void in_new_folder(void (*read)(const char *folder, Cursor file), Cursor file) {
    g_autofree char *folder = g_dir_make_tmp("stackyard-fuzz-XXXXXX", NULL);
    read(folder, file);
    remove_tree(folder);
}

void read_host_files(Cursor parts) {
    Cursor rest = parts, file = take_part(&rest);
    g_autofree char *name = take_line(&file);
    if (g_str_equal(name, "status"))
        read_kernel_files(parts);
    else if (g_str_equal(name, "workload"))
        in_new_folder(read_workload, file);
    else if (g_str_equal(name, "slice"))
        in_new_folder(read_slice, file);
    else if (g_str_equal(name, "record"))
        in_new_folder(read_command, file);
}
