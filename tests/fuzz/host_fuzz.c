/* What the agent, `record` and the server read on the machine that they run on. No program is run.
 * Each part is a line with a name, and then a file. The first part's name picks the reader:
 *
 *     status      files of /proc and /sys, which are this part and the others, by their base names;
 *                 the part `answer` is what any program prints
 *     workload    a cgroup's path, a line with a kubelet's log's name, and Docker's configuration
 *     slice       a slice in the agent's spool
 *     record      a line with the words of `stackyard record`, and the script `run`
 *     source      lines with a build's prefix and a recorded path, and a source file
 *     perf        perf's standard error */
#include <dlfcn.h>
#include <fcntl.h>

#include "decoder/base/fd.h"
#include "decoder/base/text.h"
#include "server/agent/recording/perf_process.h"
#include "server/agent/sending/slice_spool.h"
#include "server/agent/targets/cgroups.h"
#include "server/agent/targets/target.h"
#include "server/agent/targets/workload.h"
#include "server/api/common/source_folders.h"
#include "server/base/source_checksum.h"
#include "server/cli/record/given.h"
#include "server/cli/record/survey.h"
#include "server/cli/record/words.h"
#include "server/host/running_process.h"
#include "server/host/this_host.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"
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

/* This and the next four take the place of GLib's. */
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

GDir *g_dir_open(const char *path, unsigned flags, GError **error) {
    __typeof__(g_dir_open) *real = dlsym(RTLD_NEXT, __func__);
    return kernel_files ? NULL : real(path, flags, error);
}

char *g_find_program_in_path(const char *program) {
    __typeof__(g_find_program_in_path) *real = dlsym(RTLD_NEXT, __func__);
    return kernel_files ? g_strdup(program) : real(program);
}

gboolean g_spawn_sync(G_GNUC_UNUSED const char *working_directory, G_GNUC_UNUSED char **argv,
                      G_GNUC_UNUSED char **envp, G_GNUC_UNUSED GSpawnFlags flags,
                      G_GNUC_UNUSED GSpawnChildSetupFunc child_setup, G_GNUC_UNUSED void *user_data,
                      char **standard_output, char **standard_error, int *wait_status,
                      GError **error) {
    *standard_output = kernel_files ? kernel_file("answer", &(size_t){0}, error) : NULL;
    *standard_error = *standard_output ? g_strdup("") : NULL;
    if (wait_status)
        *wait_status = 0;
    return *standard_output != NULL;
}

static void read_answers(RunningProcess *running) {
    g_autofree char *advice = NULL;
    if (running)
        running_process_examine(running, &advice);
    g_assert_true(!advice || *advice);
    g_assert_cmpuint(runtime_version(&runtime_setups[RUNTIME_JVM], "java"), <, VERSION(1000, 0, 0));
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) unit = target_of_unit("no-such-unit", &error);
    g_autofree char *title = unit ? target_title(unit) : NULL;
    g_assert_true(title ? !strchr(title, '\n') : error != NULL);
}

static void read_kernel_files(Cursor parts) {
    kernel_files = &parts;
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) process = process_read(1, &error);
    g_assert_true(process ? process_is_alive(process) : error != NULL);
    g_autoptr(RunningProcess) running = running_process_new(1);
    g_assert_true(!running || (running->pid && running->own_pid));
    read_answers(running);
    g_autoptr(Process) oldest = cgroup_main_process("/");
    g_assert_true(!oldest || process_is_alive(oldest));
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

/* Only one file of the checkout may ever be given out. */
static void read_source(const char *folder, Cursor file) {
    g_autofree char *prefix = g_strdelimit(take_line(&file), "=", '_'),
                    *recorded = take_line(&file);
    g_autofree char *checkout = g_build_filename(folder, "shop", NULL),
                    *sources = g_build_filename(checkout, "net/ipv4", NULL),
                    *link = g_build_filename(checkout, "up", NULL),
                    *prefixed = g_strconcat(prefix, "=", checkout, NULL);
    write_file(sources, "a.c", file);
    write_file(sources, ".env", file);
    write_file(folder, "b.c", file);
    g_assert_cmpint(symlink("../b.c", link), ==, 0);
    g_autoptr(GArray) found = source_candidates((char *[]){checkout, prefixed, NULL}, recorded);
    for (unsigned i = 0; i < found->len; i++) {
        const SourceCandidate *candidate = &g_array_index(found, SourceCandidate, i);
        g_assert_true(g_str_has_suffix(candidate->path, "/shop/net/ipv4/a.c"));
        g_assert_cmpuint(candidate->ending, <, strlen(recorded));
    }
    g_autoptr(GString) text = g_string_new_len((const char *)file.at, (gssize)cursor_left(&file));
    g_assert_false(is_compiled_text(text, "not a checksum"));
}

/* This process is not its own child, so nothing is waited for. */
static void read_complaint(Cursor file) {
    PerfProcess perf = {getpid(), -1, -1, memory_file(file.at, cursor_left(&file))};
    g_assert_true(perf_process_end(&perf, false, NULL));
}

static void in_new_folder(void (*read)(const char *folder, Cursor file), Cursor file) {
    g_autofree char *folder = g_dir_make_tmp("stackyard-fuzz-XXXXXX", NULL);
    read(folder, file);
    remove_tree(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor parts = cursor_over(data, size, false), rest = parts, file = take_part(&rest);
    g_autofree char *name = take_line(&file);
    if (g_str_equal(name, "status"))
        read_kernel_files(parts);
    else if (g_str_equal(name, "workload"))
        in_new_folder(read_workload, file);
    else if (g_str_equal(name, "slice"))
        in_new_folder(read_slice, file);
    else if (g_str_equal(name, "record"))
        in_new_folder(read_command, file);
    else if (g_str_equal(name, "source"))
        in_new_folder(read_source, file);
    else if (g_str_equal(name, "perf"))
        read_complaint(file);
    return 0;
}
