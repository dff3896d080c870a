/* Names from a program's files, and only from the right ones. */
#include "tests/unit/support/program.h"

#include "tests/unit/support/decoding.h"

#define NAMED "app;main;shop::total 1\n"
#define UNNAMED "app;app+113f;app+1140 1\n"

static const FunctionSpec functions[] = {
    {.name = "main", .offset = 0x1100, .size = 0x40},
    {.name = "_ZN4shop5totalEv", .offset = 0x1140, .size = 0x10},
    {0},
};

/* main ends in the call, so the return address is in the next function. */
static void write_call(Writer *w) {
    write_sample(w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, APP + 0x1140, APP + 0x1140)});
}

static void assert_named_by(Writer *w, ProgramSpec program, const char *expected) {
    g_auto(TestFinder) files = test_finder();
    program.functions = functions;
    offer_program(&files, program, w->big_endian);
    assert_folded_with(w, &files.finder, expected);
}

static void test_any_segment_address_gives_names(Writer *w) {
    writer_start_program(w);
    write_call(w);
    assert_named_by(w, (ProgramSpec){0}, NAMED);
    assert_named_by(w, (ProgramSpec){.bias = 0x400000}, NAMED);
    assert_named_by(w, (ProgramSpec){.bias = 0x1230}, NAMED);
}

static void test_wrong_build_id_gives_no_names(Writer *w) {
    writer_start_program(w);
    write_call(w);
    assert_named_by(w, (ProgramSpec){.build_id = OTHER_ID}, UNNAMED);
    assert_named_by(w, (ProgramSpec){.build_id = OTHER_ID, .debug_file = true}, UNNAMED);
}

static void test_listed_build_id_identifies_a_path(Writer *w) {
    const char *short_id = "00112233445566778899aabbccddeeff"; /* listed with zeros after it */
    writer_start_app(w);
    write_call(w);
    writer_list_build_id(w, "/bin/app", short_id);
    assert_named_by(w, (ProgramSpec){.build_id = short_id}, NAMED);
    assert_named_by(w, (ProgramSpec){.build_id = OTHER_ID}, UNNAMED);
}

static void test_debug_file_names_a_stripped_program(Writer *w) {
    writer_start_program(w);
    write_call(w);
    assert_named_by(w, (ProgramSpec){.stripped = true}, UNNAMED);
    assert_named_by(w, (ProgramSpec){.debug_file = true, .bias = 0x400000}, NAMED);

    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .build_id = OTHER_ID},
                  w->big_endian);
    offer_program(&files, (ProgramSpec){.functions = functions, .stripped = true}, w->big_endian);
    offer_program(&files, (ProgramSpec){.functions = functions, .debug_file = true}, w->big_endian);
    assert_folded_with(w, &files.finder, NAMED);
}

static void test_address_without_a_symbol_takes_its_modules_name(Writer *w) {
    writer_start_program(w);
    write_hit(w, APP + 0x1150);
    assert_named_by(w, (ProgramSpec){0}, "app;app+1150 1\n");
    g_autoptr(Decoded) decoded = decode_writer(w);
    const Profile *profile = decoded->profile;
    g_assert_cmpstr(profile_text(profile, profile->functions.at[0].name), ==, "[app]");
    g_assert_cmpstr(profile_text(profile, profile->modules.at[1].build_id), ==, PROGRAM_ID);
}

static void test_damaged_file_never_costs_a_sample(Writer *w) {
    writer_start_program(w);
    write_call(w);
    g_auto(Bytes) recording = writer_finish(w);
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 100; round++) {
        g_auto(TestFinder) files = test_finder();
        offer_program(&files, (ProgramSpec){.functions = functions}, w->big_endian);
        GString *file = files.files[0].bytes.data;
        size_t tables = TEXT_OFFSET + TEXT_SIZE;
        GString headers = {.str = file->str, .len = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr)};
        GString sections = {.str = file->str + tables, .len = file->len - tables};
        damage(round % 4 ? &sections : &headers, random);
        g_autoptr(Source) source = source_from_memory(recording.data->str, recording.data->len);
        g_autoptr(Decoded) decoded =
            decode_source(source, (DecodeOptions){.finder = &files.finder});
        g_assert_cmpuint(decoded->samples->len, ==, 1);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/program/any-segment-address-gives-names",
                    test_any_segment_address_gives_names);
    add_writer_test("/program/wrong-build-id-gives-no-names", test_wrong_build_id_gives_no_names);
    add_writer_test("/program/listed-build-id-identifies-a-path",
                    test_listed_build_id_identifies_a_path);
    add_writer_test("/program/debug-file-names-a-stripped-program",
                    test_debug_file_names_a_stripped_program);
    add_writer_test("/program/address-without-a-symbol-takes-its-modules-name",
                    test_address_without_a_symbol_takes_its_modules_name);
    add_writer_test("/program/damaged-file-never-costs-a-sample",
                    test_damaged_file_never_costs_a_sample);
    return g_test_run();
}
