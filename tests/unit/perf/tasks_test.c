/* Threads, processes and their mappings. */
#include "tests/unit/support/decoding.h"

#define LIB UINT64_C(0x900000)

static void become(Writer *w, uint32_t pid, uint32_t tid) {
    w->pid = pid;
    w->tid = tid;
}

static void map_library(Writer *w, const char *path) {
    write_map(w, (MapSpec){.path = path, .start = LIB, .size = 0x1000});
}

static void test_thread_shares_maps_but_not_renames(Writer *w) {
    writer_start_app(w);
    write_fork(w, APP_PID, 101);
    write_hit(w, APP + 1);
    write_comm(w, "worker");
    map_library(w, "/lib/a.so");
    write_hit(w, APP + 2);
    become(w, APP_PID, APP_PID);
    write_hit(w, LIB + 3);
    assert_folded(w, "app;a.so+3 1\napp;app+1 1\nworker;app+2 1\n");
}

static void test_child_gets_a_copy_of_the_maps(Writer *w) {
    writer_start_app(w);
    map_library(w, "/lib/a.so");
    write_fork(w, 200, 200);
    write_hit(w, LIB + 1);
    map_library(w, "/lib/b.so");
    write_hit(w, LIB + 2);
    become(w, APP_PID, APP_PID);
    write_hit(w, LIB + 2);
    assert_folded(w, "app;a.so+1 1\napp;a.so+2 1\napp;b.so+2 1\n");
}

static void test_exec_drops_the_maps(Writer *w) {
    writer_start_app(w);
    write_hit(w, APP + 1);
    write_exec(w, "other");
    write_hit(w, APP + 1);
    assert_folded(w, "app;app+1 1\nother;[unknown] 1\n");
}

static void test_reused_pid_starts_afresh(Writer *w) {
    writer_start_app(w);
    write_fork(w, 200, 200);
    write_exec(w, "first");
    map_library(w, "/lib/a.so");
    write_hit(w, LIB + 1);
    become(w, APP_PID, APP_PID);
    write_fork(w, 200, 200);
    write_hit(w, LIB + 1);
    write_hit(w, APP + 2);
    assert_folded(w, "app;[unknown] 1\napp;app+2 1\nfirst;a.so+1 1\n");
}

static void test_sample_after_exit_keeps_its_names(Writer *w) {
    writer_start_app(w);
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u32(&body, APP_PID, 1, APP_PID, 1);
    put_u64(&body, w->time);
    write_record(w, PERF_RECORD_EXIT, 0, &body);
    write_hit(w, APP + 1);
    assert_folded(w, "app;app+1 1\n");
}

static void test_unnamed_threads_get_stand_ins(Writer *w) {
    writer_start_app(w);
    become(w, 0, 0);
    write_hit(w, APP);
    become(w, 77, 78);
    write_hit(w, APP);
    assert_folded(w, ":78;[unknown] 1\nswapper;[unknown] 1\n");
}

static void test_thread_name_is_cleaned(Writer *w) {
    writer_start_app(w);
    write_comm(w, "a\nb\xff");
    write_hit(w, APP);
    assert_folded(w, "a b\uFFFD;app+0 1\n");
}

static void test_anonymous_code_keeps_its_address(Writer *w) {
    writer_start_app(w);
    map_library(w, "//anon");
    write_hit(w, LIB + 1);
    assert_folded(w, "app;perf-100.map+900001 1\n");
}

static void test_data_mapping_hides_the_code_under_it(Writer *w) {
    writer_start_app(w);
    write_map(w, (MapSpec){.path = "/data/table",
                           .start = APP + 0x1000,
                           .size = 0x1000,
                           .misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA});
    write_hit(w, APP + 0x1000);
    write_hit(w, APP + 0x2000);
    assert_folded(w, "app;[unknown] 1\napp;app+2000 1\n");
}

/* The naive model: each process has an array with an entry for each page. */
enum {
    PROCESSES = 4,
    PAGES = 24,
    PAGE = 0x1000
};

typedef struct {
    uint32_t name;
    struct {
        uint32_t file, offset; /* file 0 is nothing */
    } pages[PAGES];
} Process;

static void map_at_random(Writer *w, Process *process, GRand *random) {
    uint32_t first = random_below(random, PAGES), count = 1 + random_below(random, PAGES - first);
    uint32_t file = 1 + random_below(random, 5), offset = PAGE * random_below(random, 8);
    g_autofree char *path = g_strdup_printf("/lib/%u.so", file);
    write_map(w, (MapSpec){.path = path,
                           .start = LIB + (uint64_t)PAGE * first,
                           .size = (uint64_t)PAGE * count,
                           .offset = offset,
                           .old_form = g_rand_boolean(random)});
    for (uint32_t i = 0; i < count; i++) {
        process->pages[first + i].file = file;
        process->pages[first + i].offset = offset + PAGE * i;
    }
}

static void sample_at_random(Writer *w, const Process *process, GRand *random, GString *expected) {
    g_string_append_printf(expected, "cycles %u %u name%u", w->tid, (unsigned)w->time,
                           process->name);
    /* The same few callers recur, so that a stale cache would show. */
    uint32_t pages[] = {random_below(random, 3) * 9, random_below(random, PAGES)};
    uint32_t within = g_rand_boolean(random) ? 0 : PAGE - 1;
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        if (process->pages[pages[i]].file)
            g_string_append_printf(expected, ";%u.so+%x", process->pages[pages[i]].file,
                                   process->pages[pages[i]].offset + within);
        else
            g_string_append(expected, ";[unknown]");
    }
    g_string_append(expected, " 1\n");
    uint64_t caller = LIB + (uint64_t)PAGE * pages[0], leaf = LIB + (uint64_t)PAGE * pages[1];
    write_sample(
        w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, leaf + within, caller + within + 1)});
}

static void test_random_operations_match_a_naive_model(Writer *w) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(GString) expected = g_string_new(NULL);
    Process processes[PROCESSES] = {0};
    writer_add_event(w, (EventSpec){.name = "cycles"});
    for (uint32_t step = 0; step < 4000; step++) {
        bool starting = step < PROCESSES;
        uint32_t index = starting ? step : random_below(random, PROCESSES);
        uint32_t other = (index + 1 + random_below(random, PROCESSES - 1)) % PROCESSES;
        uint32_t operation = starting ? 0 : random_below(random, 40);
        g_autofree char *name = g_strdup_printf("name%u", step);
        become(w, 10 + index, 10 + index);
        if (operation == 0) {
            write_exec(w, name);
            processes[index] = (Process){.name = step};
        } else if (operation == 1) {
            write_comm(w, name);
            processes[index].name = step;
        } else if (operation == 2) {
            write_fork(w, 10 + other, 10 + other);
            processes[other] = processes[index];
        } else if (operation < 10) {
            map_at_random(w, &processes[index], random);
        } else {
            sample_at_random(w, &processes[index], random, expected);
        }
    }
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(samples_text(decoded), expected->str);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/tasks/thread-shares-maps-but-not-renames",
                    test_thread_shares_maps_but_not_renames);
    add_writer_test("/tasks/child-gets-a-copy-of-the-maps", test_child_gets_a_copy_of_the_maps);
    add_writer_test("/tasks/exec-drops-the-maps", test_exec_drops_the_maps);
    add_writer_test("/tasks/reused-pid-starts-afresh", test_reused_pid_starts_afresh);
    add_writer_test("/tasks/sample-after-exit-keeps-its-names",
                    test_sample_after_exit_keeps_its_names);
    add_writer_test("/tasks/unnamed-threads-get-stand-ins", test_unnamed_threads_get_stand_ins);
    add_writer_test("/tasks/thread-name-is-cleaned", test_thread_name_is_cleaned);
    add_writer_test("/tasks/anonymous-code-keeps-its-address",
                    test_anonymous_code_keeps_its_address);
    add_writer_test("/tasks/data-mapping-hides-the-code-under-it",
                    test_data_mapping_hides_the_code_under_it);
    add_writer_test("/tasks/random-operations-match-a-naive-model",
                    test_random_operations_match_a_naive_model);
    return g_test_run();
}
