/* Which of this host's JIT files are handed over. The test plays the runtime, under its own pid. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/utsname.h>

#include "decoder/base/fd.h"
#include "server/host/local_files.h"
#include "server/host/this_host.h"
#include "tests/unit/support/jit.h"

#define ENTRY "7f0000000000 10 run\n"

static uint64_t seconds_ago(int seconds) {
    return (uint64_t)(g_get_monotonic_time() * 1000 - seconds * NANOSECONDS);
}

/* Of a process that ran from six to three seconds ago. */
static SymbolRequest map_request(void) {
    SymbolRequest request = {.kind = SYMBOL_JIT_MAP,
                             .mapped_at = seconds_ago(6),
                             .host.clock = CLOCK_MONOTONIC,
                             .process = {getpid(), true, seconds_ago(6), seconds_ago(3)}};
    struct utsname own;
    uname(&own);
    g_strlcpy(request.host.name, own.nodename, sizeof request.host.name);
    g_snprintf(request.path, sizeof request.path, "/tmp/perf-%d.map", getpid());
    return request;
}

static void write_file(const char *path, const char *contents, gssize size, int age) {
    g_assert_true(
        g_file_set_contents_full(path, contents, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    int64_t when = g_get_real_time() * 1000 - age * NANOSECONDS;
    struct timespec time = {when / NANOSECONDS, when % NANOSECONDS};
    g_assert_cmpint(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), ==, 0);
}

static bool is_offered_by(LocalFiles files, const SymbolRequest *request) {
    Candidate candidate = {0};
    g_auto(Fd) fd = files.finder.find(&files.finder, request, &candidate) ? candidate.fd : -1;
    return fd >= 0;
}

static bool is_offered(const SymbolRequest *request) {
    return is_offered_by(local_files(NULL, true), request);
}

static bool is_offered_as(const SymbolRequest *request, const char *contents, int age) {
    write_file(request->path, contents, -1, age);
    bool offered = is_offered(request);
    g_remove(request->path);
    return offered;
}

static void test_map_must_be_from_the_life_of_the_process(void) {
    SymbolRequest request = map_request();
    g_assert_true(is_offered_as(&request, ENTRY, 4));
    g_assert_false(is_offered_as(&request, ENTRY, 9));
    g_assert_false(is_offered_as(&request, ENTRY, 0));
}

static void test_running_process_must_be_the_recorded_one(void) {
    SymbolRequest request = map_request();
    request.process = (RecordedProcess){getpid(), .last_seen = seconds_ago(3)};
    g_assert_false(is_offered_as(&request, ENTRY, 0)); /* this one started after the recording */
    request.mapped_at = request.process.last_seen = seconds_ago(0);
    g_assert_true(is_offered_as(&request, ENTRY, 0));
    g_assert_false(is_offered_as(&request, ENTRY, 3600));
}

static void test_recording_must_be_this_hosts(void) {
    SymbolRequest request = map_request();
    g_strlcpy(request.host.name, "another.invalid", sizeof request.host.name);
    g_assert_false(is_offered_as(&request, ENTRY, 4));
    request.host.name[0] = '\0';
    g_assert_false(is_offered_as(&request, ENTRY, 4));

    request = map_request();
    write_file(request.path, ENTRY, -1, 4);
    g_assert_false(is_offered_by(local_files((char *[]){"/tmp", NULL}, false), &request));
    g_remove(request.path);
}

static void test_only_a_map_is_handed_over(void) {
    SymbolRequest request = map_request(), other = request;
    g_assert_true(is_offered_as(&request, "\xef\xbb\xbf\r\n" ENTRY, 4));
    g_assert_false(is_offered_as(&request, "a letter\n" ENTRY, 4));
    g_strlcat(other.path, ".txt", sizeof other.path);
    write_file(other.path, ENTRY, -1, 4);
    g_assert_false(is_offered(&other));
    int (*const linkers[])(const char *, const char *) = {symlink, link};
    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
        g_assert_cmpint(linkers[i](other.path, request.path), ==, 0);
        g_assert_false(is_offered(&request));
        g_remove(request.path);
    }
    g_remove(other.path);
    g_assert_cmpint(mkfifo(request.path, 0600), ==, 0);
    g_assert_false(is_offered(&request));
    g_remove(request.path);
}

static bool is_dump_offered(const char *name, int begun, uint64_t inode_error) {
    g_autofree char *folder = g_dir_make_tmp("stackyard-test-XXXXXX", NULL);
    SymbolRequest request = map_request();
    request.kind = SYMBOL_JIT_DUMP;
    g_snprintf(request.path, sizeof request.path, "%s/%s", folder, name);
    g_auto(Bytes) dump = dump_new(false, 0, 0);
    put_load(&dump, (LoadSpec){"run", seconds_ago(begun), CODE, 0x10});
    write_file(request.path, dump.data->str, (gssize)dump.data->len, 0);
    struct stat file;
    g_assert_cmpint(stat(request.path, &file), ==, 0);
    request.inode = file.st_ino + inode_error;
    bool offered = is_offered(&request);
    g_remove(request.path);
    g_remove(folder);
    return offered;
}

static void test_dump_must_be_the_one_that_was_mapped(void) {
    g_assert_true(is_dump_offered("jit-100.dump", 5, 0));
    g_assert_false(is_dump_offered("jit-100.dump", 5, 1));
    g_assert_false(is_dump_offered("jit-100.dump", 0, 0)); /* a later process wrote over it */
    g_assert_false(is_dump_offered("jit-x.dump", 5, 0));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/host-jit/map-must-be-from-the-life-of-the-process",
                    test_map_must_be_from_the_life_of_the_process);
    g_test_add_func("/host-jit/running-process-must-be-the-recorded-one",
                    test_running_process_must_be_the_recorded_one);
    g_test_add_func("/host-jit/recording-must-be-this-hosts", test_recording_must_be_this_hosts);
    g_test_add_func("/host-jit/only-a-map-is-handed-over", test_only_a_map_is_handed_over);
    g_test_add_func("/host-jit/dump-must-be-the-one-that-was-mapped",
                    test_dump_must_be_the_one_that_was_mapped);
    return g_test_run();
}
