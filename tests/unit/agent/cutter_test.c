/* Cutting a pipe into slices, each of which decodes by itself. */
#include <inttypes.h>
#include <malloc.h>

#include "server/agent/recording/cutter.h"
#include "server/agent/recording/slice_queue.h"
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/seeds.h"
#include "tests/unit/support/stand_in_system.h"

#define SECOND UINT64_C(1000000000)
#define LEAD INT64_C(1700000000000000000)
#define LIB UINT64_C(0x900000)
#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)

enum {
    PERIOD = 100
};

typedef struct {
    Writer *w;
    Cutter *cutter;
    GPtrArray *slices;
    bool has_fed_header;
    size_t fed; /* of the writer's records */
} Rig;

static void rig_clear(Rig *rig) {
    cutter_free(rig->cutter);
    writer_free(rig->w);
    g_ptr_array_unref(rig->slices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

static void keep_slice(void *slices, RawSlice *slice) {
    g_ptr_array_add(slices, slice);
}

/* Slices last 10 s, and the first begins at 5 s with the program "app" running. */
static Rig rig_with(uint64_t more_fields, uint64_t max_bytes) {
    Rig rig = {writer_new(G_BYTE_ORDER == G_BIG_ENDIAN),
               .slices = g_ptr_array_new_with_free_func((GDestroyNotify)raw_slice_free)};
    stand_in = (StandInState){.now = 5 * SECOND};
    rig.cutter =
        cutter_new(&(CutterOptions){10 * SECOND, max_bytes, more_fields & PERF_SAMPLE_CGROUP,
                                    &stand_in_system, keep_slice, rig.slices});
    cutter_begin(rig.cutter, 5 * SECOND, LEAD);
    rig.w->layout = LAYOUT_PIPE;
    rig.w->time = 5 * SECOND;
    writer_add_event(
        rig.w,
        (EventSpec){.type = PERF_TYPE_SOFTWARE, .period = PERIOD, .fields = FIELDS | more_fields});
    writer_start_app(rig.w);
    return rig;
}

static Rig rig_new(void) {
    return rig_with(0, 1 << 20);
}

/* In pieces that end inside records. */
static void feed(Rig *rig) {
    g_auto(Bytes) whole = rig->has_fed_header ? (Bytes){0} : writer_finish(rig->w);
    const GString *data = rig->has_fed_header ? rig->w->records.data : whole.data;
    for (size_t at = rig->has_fed_header ? rig->fed : 0; at < data->len; at += 37)
        g_assert_true(cutter_feed(rig->cutter, data->str + at, MIN(37, data->len - at), NULL));
    if (!rig->has_fed_header) {
        g_string_append_printf(whole.data, PART_MARK "%s",
                               stand_in.maps ? stand_in.maps : "ab\n\n");
        seed_save("cutter", data->str, data->len);
    }
    rig->has_fed_header = true;
    rig->fed = rig->w->records.data->len;
}

static void advance(Rig *rig, uint64_t seconds, int64_t lead) {
    stand_in.now = seconds * SECOND;
    feed(rig);
    cutter_advance(rig->cutter, stand_in.now, lead);
}

static void finish(Rig *rig, uint64_t seconds) {
    stand_in.now = seconds * SECOND;
    feed(rig);
    cutter_finish(rig->cutter, stand_in.now);
}

static Writer *at(Rig *rig, double seconds) {
    rig->w->time = (uint64_t)(seconds * 1e9);
    return rig->w;
}

static void become(Writer *w, uint32_t pid) {
    w->pid = w->tid = pid;
}

static void map_library(Writer *w, const char *path) {
    write_map(w, (MapSpec){.path = path, .start = LIB, .size = 0x1000});
}

static Decoded *decode_slice(const RawSlice *slice) {
    g_autoptr(Source) source = source_from_fd(slice->fd);
    Decoded *decoded = decode_source(source, (DecodeOptions){0});
    g_assert_no_error(decoded->error);
    g_assert_cmpuint(profile_sample_count(decoded->profile), ==, raw_slice_samples(slice));
    return decoded;
}

/* A line "START+LENGTH" in seconds for each slice, and its stacks. */
static char *slices_text(const Rig *rig) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < rig->slices->len; i++) {
        const RawSlice *slice = rig->slices->pdata[i];
        g_string_append_printf(text, "%g+%g", (double)(slice->start - LEAD) / 1e9,
                               (double)slice->length / 1e9);
        for (const RawPart *part = slice->parts.at; part < slice->parts.at + slice->parts.count;
             part++)
            if (part->cgroup)
                g_string_append_printf(text, " %s=%" PRIu64, part->cgroup, part->samples);
        if (slice->lost)
            g_string_append_printf(text, " lost %" PRIu64, slice->lost);
        g_autoptr(Decoded) decoded = slice->fd < 0 ? NULL : decode_slice(slice);
        g_autofree char *stacks = decoded ? folded_text(decoded->profile, NULL) : g_strdup("");
        g_string_append_printf(text, "\n%s", stacks);
    }
    return g_string_free(text, FALSE);
}

static void test_slices_end_on_time_without_samples(void) {
    g_auto(Rig) rig = rig_new();
    advance(&rig, 9, LEAD);
    assert_text(slices_text(&rig), "");
    advance(&rig, 31, LEAD);
    assert_text(slices_text(&rig), "5+5\n10+10\n20+10\n");
    g_assert_cmpuint(cutter_next_edge(rig.cutter), ==, 40 * SECOND);
    g_assert_cmpuint(((RawSlice *)rig.slices->pdata[0])->parts.count, ==, 1);
}

static void test_samples_are_cut_by_time_and_not_by_arrival(void) {
    g_auto(Rig) rig = rig_new();
    write_hit(at(&rig, 10), APP + 2);
    write_hit(at(&rig, 9.999), APP + 1);
    write_hit(at(&rig, 21), APP + 4);
    advance(&rig, 11, LEAD);
    write_hit(at(&rig, 9), APP + 3); /* too late for its own slice */
    finish(&rig, 22);
    assert_text(slices_text(&rig), "5+5\napp;app+1 100\n"
                                   "10+10\napp;app+2 100\napp;app+3 100\n"
                                   "20+2\napp;app+4 100\n");
}

static void test_no_name_comes_from_a_later_exec_or_mapping(void) {
    g_auto(Rig) rig = rig_new();
    map_library(at(&rig, 6), "/lib/old.so");
    write_fork(at(&rig, 7), 200, 200);
    write_exec(at(&rig, 12), "child");
    map_library(at(&rig, 13), "/lib/child.so");
    write_hit(at(&rig, 11), LIB + 1);
    write_hit(at(&rig, 14), LIB + 2);
    write_hit(at(&rig, 21), APP + 3);
    become(rig.w, APP_PID);
    map_library(at(&rig, 16), "/lib/new.so");
    write_hit(at(&rig, 15), LIB + 4);
    write_hit(at(&rig, 17), LIB + 5);
    finish(&rig, 22);
    assert_text(slices_text(&rig),
                "5+5\n10+10\napp;new.so+5 100\napp;old.so+1 100\napp;old.so+4 100\n"
                "child;child.so+2 100\n20+2\nchild;[unknown] 100\n");
}

static void test_stepped_clock_starts_a_slice(void) {
    g_auto(Rig) rig = rig_new();
    write_hit(at(&rig, 11), APP + 1);
    write_hit(at(&rig, 13), APP + 2);
    advance(&rig, 12, LEAD + 105 * (int64_t)SECOND);
    advance(&rig, 17, LEAD);
    finish(&rig, 21);
    assert_text(slices_text(&rig),
                "5+5\n10+2\napp;app+1 100\n117+3\napp;app+2 100\n120+2\n17+3\n20+1\n");
}

static void test_large_slice_ends_early(void) {
    g_auto(Rig) rig = rig_with(0, 2000);
    for (int i = 0; i < 200; i++)
        write_hit(at(&rig, 5 + i / 100.0), APP);
    finish(&rig, 8);
    g_assert_cmpuint(rig.slices->len, >, 4);
    uint64_t samples = 0;
    int64_t end = LEAD + 5 * (int64_t)SECOND;
    for (unsigned i = 0; i < rig.slices->len; i++) {
        const RawSlice *slice = rig.slices->pdata[i];
        g_assert_cmpint(slice->start, ==, end);
        g_assert_cmpuint(slice->size, <, 2100);
        end += slice->length;
        samples += raw_slice_samples(slice);
    }
    g_assert_cmpuint(samples, ==, 200);
}

static void test_only_the_used_part_of_a_dump_is_kept(void) {
    g_auto(Rig) rig = rig_with(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT, 1 << 20);
    static const uint64_t stack[1024];
    write_sample(at(&rig, 6), (SampleSpec){.ip = APP,
                                           .stack = {stack, G_N_ELEMENTS(stack)},
                                           .stale_words = 1020,
                                           .weight = 77});
    finish(&rig, 7);
    const RawSlice *slice = rig.slices->pdata[0];
    g_assert_cmpuint(slice->size, <, 1024);
    g_autoptr(Decoded) decoded = decode_slice(slice);
    g_assert_cmpuint(sample_column(decoded, 0, COLUMN_LATENCY), ==, 77);
}

static void test_loss_is_counted_and_mappings_are_listed_again(void) {
    g_auto(Rig) rig = rig_new();
    map_library(at(&rig, 6), "/lib/old.so");
    write_words(at(&rig, 7), PERF_RECORD_LOST, 0, WORDS(1, 42));
    write_hit(at(&rig, 8), APP + 1);
    stand_in.maps = "00400000-00410000 r-xp 00000000 08:01 7    /bin/app (deleted)\n"
                    "00900000-00901000 r-xp 00002000 08:01 8    /lib/new one.so\n"
                    "00a00000-00a01000 rw-p 00000000 08:01 9    /lib/data\n";
    advance(&rig, 9, LEAD);
    write_hit(at(&rig, 11), APP + 1);
    write_hit(at(&rig, 11), LIB + 1);
    write_hit(at(&rig, 11), 0xa00001);
    finish(&rig, 12);
    assert_text(slices_text(&rig),
                "5+5 lost 42\napp;app+1 100\n"
                "10+2\napp;[unknown] 100\napp;app+1 100\napp;new one.so+2001 100\n");
}

/* perf reads it from the file that now has the path, which may be a later one. */
static void test_build_id_of_an_earlier_mapping_is_not_believed(void) {
    g_auto(Rig) rig = rig_new();
    become(rig.w, 200);
    write_map(at(&rig, 0), (MapSpec){"/lib/a.so", LIB, 0x1000, .build_id = "0123456789abcdef"});
    write_hit(at(&rig, 8), LIB + 1);
    stand_in.maps = "00900000-00901000 r-xp 00000000 08:01 8    /lib/a.so\n";
    finish(&rig, 9);
    g_autoptr(Decoded) decoded = decode_slice(rig.slices->pdata[0]);
    const Profile *profile = decoded->profile;
    const Module *library = &profile->modules.at[profile->modules.count - 1];
    g_assert_cmpstr(profile_text(profile, library->path), ==, "/lib/a.so");
    g_assert_cmpstr(profile_text(profile, library->build_id), ==, "");
}

static void write_cgroup(Writer *w, uint64_t id, const char *path) {
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u64(&body, id);
    put_text(&body, path);
    write_record(w, PERF_RECORD_CGROUP, 0, &body);
}

static void test_each_cgroup_is_a_part(void) {
    g_auto(Rig) rig = rig_with(PERF_SAMPLE_CGROUP, 1 << 20);
    write_cgroup(rig.w, 7, "/a");
    write_cgroup(rig.w, 8, "/b");
    write_cgroup(rig.w, 9, "/never");
    write_sample(at(&rig, 6), (SampleSpec){.ip = APP + 1, .cgroup = 8});
    write_sample(at(&rig, 7), (SampleSpec){.ip = APP + 2, .cgroup = 7});
    write_sample(at(&rig, 8), (SampleSpec){.ip = APP + 1, .cgroup = 8});
    become(rig.w, 0);
    write_sample(at(&rig, 9), (SampleSpec){.ip = KERNEL, .cgroup = 1});
    advance(&rig, 10, LEAD);
    stand_in.removed_cgroup = 8;
    finish(&rig, 11);
    assert_text(slices_text(&rig), "5+5 /b=2 /a=1\napp;app+1 200\n10+1 /a=0\n");
    g_autoptr(Decoded) decoded = decode_slice(rig.slices->pdata[0]);
    g_assert_cmpuint(decoded->profile->events.at[1].samples, ==, 1);
}

static void write_final_count(Writer *w, uint64_t count) {
    g_auto(Bytes) body = bytes_new(w->big_endian);
    put_u32(&body, w->pid, w->tid);
    put_u64(&body, count);
    write_record(w, PERF_RECORD_READ, 0, &body);
}

static void test_short_lived_threads_add_up(void) {
    g_auto(Rig) rig = rig_new();
    for (uint32_t tid = 101; tid <= 110; tid++) {
        become(rig.w, APP_PID);
        write_fork(rig.w, APP_PID, tid);
        write_final_count(rig.w, 10);
        write_final_count(rig.w, 20);
    }
    write_fork(rig.w, APP_PID, 111); /* its samples cover its count */
    write_hit(rig.w, APP + 1);
    write_comm(rig.w, "long");
    write_hit(rig.w, APP + 1);
    write_final_count(rig.w, 150);
    write_final_count(rig.w, 50);
    write_fork(rig.w, APP_PID, 112); /* it ran in the kernel, which was not sampled */
    write_final_count(rig.w, 100000);
    finish(&rig, 6);
    assert_text(slices_text(&rig), "5+1\napp;[short-lived] 300\napp;app+1 100\n"
                                   "long;[short-lived] 100\nlong;app+1 100\n");
}

static void write_random_record(Writer *w, GRand *random, uint64_t serial) {
    g_autofree char *name = g_strdup_printf("n%" PRIu64, serial);
    g_autofree char *path = g_strconcat("/lib/", name, NULL);
    uint64_t address = LIB + 0x100 * (uint64_t)random_below(random, 8);
    uint32_t choice = random_below(random, 20), other = APP_PID + random_below(random, 4);
    become(w, APP_PID + random_below(random, 4));
    if (choice == 0)
        write_exec(w, name);
    else if (choice == 1)
        write_comm(w, name);
    else if (choice == 2 && other != w->pid)
        write_fork(w, other, other);
    else if (choice < 8)
        write_map(w, (MapSpec){path, address, 0x100 * (1 + (uint64_t)random_below(random, 4))});
    else
        write_hit(w, address + 1);
}

static void test_slices_add_up_to_the_uncut_recording(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Rig) rig = rig_new();
    for (uint32_t pid = APP_PID + 1; pid < APP_PID + 4; pid++)
        write_fork(rig.w, pid, pid);
    for (uint64_t i = 0; i < 3000; i++)
        write_random_record(at(&rig, 6 + (double)i / 10), random, i);
    finish(&rig, 306);
    g_autoptr(GString) cut = g_string_new(NULL);
    for (unsigned i = 0; i < rig.slices->len; i++) {
        g_autoptr(Decoded) slice = decode_slice(rig.slices->pdata[i]);
        g_autofree char *samples = samples_text(slice);
        g_string_append(cut, samples);
    }
    g_autoptr(Decoded) whole = decode_writer(rig.w);
    g_assert_cmpuint(rig.slices->len, ==, 31);
    assert_text(samples_text(whole), cut->str);
}

/* Ten hours, in which each second starts a process with a program of its own. */
static void test_memory_does_not_grow(void) {
    g_auto(Rig) rig = rig_new();
    size_t early = 0;
    for (uint32_t second = 6; second < 36000; second++) {
        g_autofree char *path = g_strdup_printf("/tmp/build-%u", second);
        become(at(&rig, second), 1 << 20);
        write_fork(rig.w, second, second);
        map_library(rig.w, path);
        write_hit(rig.w, LIB);
        stand_in.last_ended_task = (int32_t)second;
        advance(&rig, second + 1, LEAD);
        g_ptr_array_set_size(rig.slices, 0);
        g_string_truncate(rig.w->records.data, rig.fed = 0);
        g_array_set_size(rig.w->record_ends, 0);
        if (second == 999)
            early = mallinfo2().uordblks;
    }
    if (early)
        g_assert_cmpuint(mallinfo2().uordblks, <, early + (512 << 10));
    else
        g_test_skip("the sanitizer's allocator gives no figures");
}

static void test_queue_drops_the_oldest_and_counts_them(void) {
    SliceQueue queue;
    slice_queue_init(&queue, 25 << 20);
    for (int i = 1; i <= 5; i++) {
        RawSlice *slice = raw_slice_new();
        slice->start = i;
        slice->size = 10 << 20;
        slice->lost = 1;
        vec_push(&slice->parts, (RawPart){.samples = 100});
        slice_queue_add(&queue, slice);
    }
    slice_queue_close(&queue);
    g_autoptr(RawSlice) first = slice_queue_take(&queue);
    g_autoptr(RawSlice) second = slice_queue_take(&queue);
    g_assert_cmpint(first->start, ==, 4);
    g_assert_cmpuint(first->lost, ==, 304);
    g_assert_cmpuint(second->lost, ==, 1);
    g_assert_null(slice_queue_take(&queue));
    slice_queue_clear(&queue);
}

static void test_other_output_is_refused(void) {
    g_auto(Rig) rig = rig_new();
    g_autoptr(GError) error = NULL;
    const char *text = "perf: this is not a recording\n";
    g_assert_false(cutter_feed(rig.cutter, text, strlen(text), &error));
    assert_contains(error->message, "not a recording");
}

static void test_records_from_the_future_are_not_held_without_limit(void) {
    g_auto(Rig) rig = rig_with(0, 2000);
    for (int i = 0; i < 100; i++)
        write_hit(at(&rig, 1000), APP);
    g_auto(Bytes) pipe = writer_finish(rig.w);
    g_autoptr(GError) error = NULL;
    g_assert_false(cutter_feed(rig.cutter, pipe.data->str, pipe.data->len, &error));
    assert_contains(error->message, "in the future");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cutter/slices-end-on-time-without-samples",
                    test_slices_end_on_time_without_samples);
    g_test_add_func("/cutter/samples-are-cut-by-time-and-not-by-arrival",
                    test_samples_are_cut_by_time_and_not_by_arrival);
    g_test_add_func("/cutter/no-name-comes-from-a-later-exec-or-mapping",
                    test_no_name_comes_from_a_later_exec_or_mapping);
    g_test_add_func("/cutter/stepped-clock-starts-a-slice", test_stepped_clock_starts_a_slice);
    g_test_add_func("/cutter/large-slice-ends-early", test_large_slice_ends_early);
    g_test_add_func("/cutter/only-the-used-part-of-a-dump-is-kept",
                    test_only_the_used_part_of_a_dump_is_kept);
    g_test_add_func("/cutter/loss-is-counted-and-mappings-are-listed-again",
                    test_loss_is_counted_and_mappings_are_listed_again);
    g_test_add_func("/cutter/each-cgroup-is-a-part", test_each_cgroup_is_a_part);
    g_test_add_func("/cutter/short-lived-threads-add-up", test_short_lived_threads_add_up);
    g_test_add_func("/cutter/slices-add-up-to-the-uncut-recording",
                    test_slices_add_up_to_the_uncut_recording);
    g_test_add_func("/cutter/memory-does-not-grow", test_memory_does_not_grow);
    g_test_add_func("/cutter/queue-drops-the-oldest-and-counts-them",
                    test_queue_drops_the_oldest_and_counts_them);
    g_test_add_func("/cutter/build-id-of-an-earlier-mapping-is-not-believed",
                    test_build_id_of_an_earlier_mapping_is_not_believed);
    g_test_add_func("/cutter/other-output-is-refused", test_other_output_is_refused);
    g_test_add_func("/cutter/records-from-the-future-are-not-held-without-limit",
                    test_records_from_the_future_are_not_held_without_limit);
    return g_test_run();
}
