/* Names, lines and call-frame rules from jit-PID.dump. */
#include <dwarf.h>
#include <time.h>

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/jit.h"
#include "tests/unit/support/program.h"

#define SECOND UINT64_C(1000000000)
#define AT(seconds) ((100 + (seconds)) * SECOND)
#define SP UINT64_C(0x7ffd00001000)
#define UNNAMED "jit-100.dump+7f00000000"

static void start_runtime(Writer *w, EventSpec event) {
    event.name = "cycles";
    writer_add_event(w, event);
    w->time = AT(0);
    writer_start_app(w);
    write_map(w, (MapSpec){.path = DUMP_PATH, .start = 0x900000, .size = 0x1000});
    write_code_memory(w, CODE);
}

static const EventSpec monotonic = {.flags = BIT(FLAG_USE_CLOCK), .clock = CLOCK_MONOTONIC};

static void write_hit_at(Writer *w, uint64_t time, uint64_t offset, uint64_t weight) {
    w->time = time;
    write_sample(w, (SampleSpec){.ip = CODE + offset, .period = weight});
}

static Decoded *decode_with_dump(const Writer *w, const Bytes *dump) {
    g_auto(JitFinder) files = jit_finder();
    offer_jit_file(&files, DUMP_PATH, dump->data);
    return decode_writer_with(w, &files.finder);
}

static void assert_named(const Writer *w, const Bytes *dump, const char *expected,
                         const char *warning) {
    g_autoptr(Decoded) decoded = decode_with_dump(w, dump);
    assert_text(folded_text(decoded->profile, NULL), expected);
    if (warning)
        assert_warns(decoded, "jit-file", warning);
    else
        g_assert_false(profile_has_warning(decoded->profile, "jit-file"));
}

/* `second` takes the place of `first`, and `steady` stays. */
static Bytes dump_with_reuse(bool big_endian, uint64_t flags, uint64_t start) {
    Bytes dump = dump_new(big_endian, 0, flags);
    put_load(&dump, (LoadSpec){"first", start + 2 * SECOND, CODE, 0x20, 1});
    put_load(&dump, (LoadSpec){"steady", start + 2 * SECOND, CODE + 0x40, 0x20, 2});
    put_load(&dump, (LoadSpec){"second", start + 4 * SECOND, CODE, 0x20, 3});
    return dump;
}

static void write_hits_around_reuse(Writer *w) {
    write_hit_at(w, AT(1), 0x10, 1);
    write_hit_at(w, AT(4) - 1, 0x10, 2);
    write_hit_at(w, AT(4), 0x10, 4);
    write_hit_at(w, AT(5), 0x50, 8);
}

#define BY_TIME "app;first 2\napp;" UNNAMED "10 1\napp;second 4\napp;steady 8\n"
#define TIMELESS "app;" UNNAMED "10 7\napp;steady 8\n"
#define NAMELESS "app;" UNNAMED "10 7\napp;" UNNAMED "50 8\n"

static void test_reused_address_is_named_by_time(Writer *w) {
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    assert_named(w, &dump, BY_TIME, NULL);
    w->layout = LAYOUT_PIPE;
    assert_named(w, &dump, BY_TIME, NULL);
}

static void test_callers_are_named_by_time(Writer *w) {
    start_runtime(w, monotonic);
    for (unsigned second = 3; second <= 4; second++) {
        w->time = AT(second);
        write_sample(w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, CODE + 0x40, CODE + 0x20)});
    }
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    assert_named(w, &dump, "app;first;steady 1\napp;second;steady 1\n", NULL);
}

static void test_other_clock_names_only_what_was_never_replaced(Writer *w) {
    start_runtime(w, (EventSpec){0});
    write_hits_around_reuse(w);
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    assert_named(w, &dump, TIMELESS, "-k mono");

    writer_reset(w);
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_auto(Bytes) in_cycles = dump_with_reuse(w->big_endian, 1, AT(0));
    assert_named(w, &in_cycles, TIMELESS, "different clocks");
}

static void test_dump_of_another_run_names_nothing(Writer *w) {
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_auto(Bytes) earlier = dump_with_reuse(w->big_endian, 0, AT(0) - 50 * SECOND);
    g_auto(Bytes) later = dump_with_reuse(w->big_endian, 0, AT(9000));
    assert_named(w, &earlier, NAMELESS, "another run");
    assert_named(w, &later, NAMELESS, "another run");
}

static void test_moved_code_leaves_its_old_address(Writer *w) {
    start_runtime(w, monotonic);
    write_hit_at(w, AT(1), 0x10, 1);
    write_hit_at(w, AT(3), 0x10, 2);
    write_hit_at(w, AT(3), 0x90, 4);
    g_auto(Bytes) dump = dump_new(w->big_endian, 0, 0), move = bytes_new(w->big_endian);
    put_load(&dump, (LoadSpec){"mover", AT(1), CODE, 0x20, 7});
    put_u32(&move, APP_PID, APP_PID);
    put_u64(&move, CODE + 0x80, CODE, CODE + 0x80, 0x20, 7);
    put_dump_record(&dump, 1, AT(2), &move);
    assert_named(w, &dump, "app;" UNNAMED "10 2\napp;mover 5\n", NULL);
}

static void test_cut_load_still_replaces_older_code(Writer *w) {
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    g_string_truncate(dump.data, dump.data->len - 0x20);
    assert_named(w, &dump, BY_TIME, "cut short");
    g_string_truncate(dump.data, dump.data->len - 3);
    assert_named(w, &dump, "app;first 2\napp;" UNNAMED "10 5\napp;steady 8\n", "cut short");
}

static void test_bytes_repeated_by_a_fork_are_skipped(Writer *w) {
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    gssize last = (gssize)(dump.data->len - (56 + sizeof "second" + 0x20));
    g_autofree char *repeated = g_memdup2(dump.data->str + last - 130, 130);
    g_string_insert_len(dump.data, last, repeated, 130);
    assert_named(w, &dump, BY_TIME, "damaged");
}

static void test_child_keeps_the_code_of_the_fork(Writer *w) {
    start_runtime(w, monotonic);
    w->time = AT(3);
    write_fork(w, 200, 200);
    write_hit_at(w, AT(5), 0x10, 1);
    g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
    assert_named(w, &dump, "app;first 1\n", NULL);
}

static void test_map_stands_in_for_a_missing_dump(Writer *w) {
    start_runtime(w, monotonic);
    write_hit_at(w, AT(1), 0, 1);
    g_auto(JitFinder) files = jit_finder();
    assert_folded_with(w, &files.finder, "app;" UNNAMED "00 1\n");
    g_assert_cmpuint(files.accepted, ==, 0);
    g_autoptr(GString) map = g_string_new("7f0000000000 10 mapped\n");
    offer_jit_file(&files, MAP_PATH, map);
    assert_folded_with(w, &files.finder, "app;mapped 1\n");
    g_assert_cmpuint(files.accepted, >, 0);
}

/* Lines 10 and 11 of a.js start `first` and 0x10 more bytes into the code. */
static void put_lines(Bytes *dump, uint64_t first) {
    g_auto(Bytes) body = bytes_new(dump->big_endian);
    put_u64(&body, CODE, 2);
    for (unsigned i = 0; i < 2; i++) {
        put_u64(&body, CODE + first + UINT64_C(0x10) * i);
        put_u32(&body, 10 + i, 0);
        put_text(&body, i ? "\xff" : "a.js");
    }
    put_padding(&body, 8);
    put_dump_record(dump, 2, AT(1), &body);
}

static void assert_line(Writer *w, uint32_t padding, uint64_t first, uint64_t offset,
                        uint32_t line) {
    writer_reset(w);
    start_runtime(w, monotonic);
    write_hit_at(w, AT(2), offset, 1);
    g_auto(Bytes) dump = dump_new(w->big_endian, padding, 0);
    put_lines(&dump, first);
    put_load(&dump, (LoadSpec){"run", AT(1), CODE, 0x100, 1});
    g_autoptr(Decoded) decoded = decode_with_dump(w, &dump);
    const Profile *profile = decoded->profile;
    const Location *leaf = profile_leaf(profile, profile->tallies.at[0].stack);
    Frame frame = profile->frames.at[leaf->first_frame];
    g_assert_cmpuint(frame.line, ==, line);
    g_assert_cmpstr(profile_text(profile, frame.file), ==, line ? "a.js" : "");
}

static void test_garbled_lines_are_dropped(Writer *w) {
    start_runtime(w, monotonic);
    write_hit_at(w, AT(2), 0, 1);
    g_auto(Bytes) dump = dump_new(w->big_endian, 0, 0);
    put_lines(&dump, 0);
    *(char *)memmem(dump.data->str, dump.data->len, "a.js", 4) = '\x02';
    put_load(&dump, (LoadSpec){"run", AT(1), CODE, 0x100, 1});
    g_autoptr(Decoded) decoded = decode_with_dump(w, &dump);
    assert_text(folded_text(decoded->profile, NULL), "app;run 1\n");
    g_assert_cmpuint(decoded->profile->frames.at[0].line, ==, 0);
}

static void test_lines(Writer *w) {
    assert_line(w, 0, 4, 3, 0);
    assert_line(w, 0, 4, 0x13, 10);
    assert_line(w, 0, 4, 0x14, 11);
    /* V8 and LLVM count from an ELF header that is not there. */
    assert_line(w, 0xDEADBEEF, 0x44, 0x13, 10);
    assert_line(w, 0xDEADBEEF, 0x44, 0x14, 11);
    assert_line(w, 0, 0x40, 0x10, 11);
}

/* For 0x1c bytes of code with a frame of three words, `misplaced` bytes before where it belongs. */
static void put_unwinding(Bytes *dump, uint32_t misplaced) {
    g_auto(Bytes) body = bytes_new(dump->big_endian);
    put_u64(&body, 48 + 20, 20, 0);
    put_u32(&body, 20, 0);
    put_u8(&body, 1, 'z', 'R', 0, 1, 0x78, 16, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    put_u8(&body, DW_CFA_def_cfa, 7, 24, DW_CFA_offset | 16, 1, 0, 0);
    put_u32(&body, 16, 28, -(0x20 + 32 + misplaced), 0x1c + misplaced, 0, 0);
    put_filler(&body, 0, 20);
    put_dump_record(dump, 4, AT(1), &body);
}

static void assert_walk(Writer *w, const Bytes *rules, const char *expected) {
    EventSpec event = monotonic;
    event.fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.user_registers = 0xff0fff;
    writer_reset(w);
    start_runtime(w, event);
    w->time = AT(2);
    const uint64_t registers[20] = {[6] = SP + 24, [7] = SP, [8] = CODE + 4};
    write_sample(w, (SampleSpec){.ip = CODE + 4,
                                 .registers = {registers, G_N_ELEMENTS(registers)},
                                 .stack = WORDS(0, 0, CODE + 0x44, SP + 0x1000, CODE + 0x84)});
    g_auto(Bytes) dump = dump_new(w->big_endian, 0, 0);
    put_bytes(&dump, rules);
    put_load(&dump, (LoadSpec){"leaf", AT(1), CODE, 0x1c, 1});
    put_load(&dump, (LoadSpec){"middle", AT(1), CODE + 0x40, 0x20, 2});
    put_load(&dump, (LoadSpec){"outer", AT(1), CODE + 0x80, 0x20, 3});
    assert_named(w, &dump, expected, NULL);
}

static void test_rules_come_before_the_frame_pointer(Writer *w) {
    g_auto(Bytes) rules = bytes_new(w->big_endian), misplaced = bytes_new(w->big_endian);
    assert_walk(w, &rules, "app;[truncated];outer;leaf 1\n");
    put_unwinding(&rules, 0);
    assert_walk(w, &rules, "app;[truncated];outer;middle;leaf 1\n");
    put_unwinding(&misplaced, 8);
    assert_walk(w, &misplaced, "app;[truncated];outer;leaf 1\n");
}

static void test_random_damage_keeps_every_sample(Writer *w) {
    start_runtime(w, monotonic);
    write_hits_around_reuse(w);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 150; round++) {
        g_auto(Bytes) dump = dump_with_reuse(w->big_endian, 0, AT(0));
        put_lines(&dump, 0);
        put_unwinding(&dump, 0);
        put_load(&dump, (LoadSpec){"last", AT(4), CODE, 0x1c, 4});
        damage(dump.data, random);
        g_autoptr(Decoded) decoded = decode_with_dump(w, &dump);
        assert_text(events_text(decoded->profile), "cycles 4 15\n");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/jit-dump/reused-address-is-named-by-time",
                    test_reused_address_is_named_by_time);
    add_writer_test("/jit-dump/callers-are-named-by-time", test_callers_are_named_by_time);
    add_writer_test("/jit-dump/other-clock-names-only-what-was-never-replaced",
                    test_other_clock_names_only_what_was_never_replaced);
    add_writer_test("/jit-dump/dump-of-another-run-names-nothing",
                    test_dump_of_another_run_names_nothing);
    add_writer_test("/jit-dump/moved-code-leaves-its-old-address",
                    test_moved_code_leaves_its_old_address);
    add_writer_test("/jit-dump/cut-load-still-replaces-older-code",
                    test_cut_load_still_replaces_older_code);
    add_writer_test("/jit-dump/bytes-repeated-by-a-fork-are-skipped",
                    test_bytes_repeated_by_a_fork_are_skipped);
    add_writer_test("/jit-dump/child-keeps-the-code-of-the-fork",
                    test_child_keeps_the_code_of_the_fork);
    add_writer_test("/jit-dump/map-stands-in-for-a-missing-dump",
                    test_map_stands_in_for_a_missing_dump);
    add_writer_test("/jit-dump/garbled-lines-are-dropped", test_garbled_lines_are_dropped);
    add_writer_test("/jit-dump/lines", test_lines);
    add_writer_test("/jit-dump/rules-come-before-the-frame-pointer",
                    test_rules_come_before_the_frame_pointer);
    add_writer_test("/jit-dump/random-damage-keeps-every-sample",
                    test_random_damage_keeps_every_sample);
    return g_test_run();
}
