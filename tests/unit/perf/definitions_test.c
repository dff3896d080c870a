/* What the readers record beyond names: functions' symbols and extents, and events' periods. */
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

static Profile *decode_memory(const GString *data, SymbolFinder *finder) {
    g_autoptr(Source) source = source_from_memory(data->str, data->len);
    g_autoptr(GError) error = NULL;
    Profile *profile = decode(source, &(DecodeOptions){.finder = finder}, &error);
    g_assert_no_error(error);
    return profile;
}

static const Function *function_named(const Profile *profile, const char *name) {
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (g_str_equal(profile_text(profile, profile->functions.at[i].name), name))
            return &profile->functions.at[i];
    g_error("no function is called %s", name);
}

static void assert_definition(const Profile *profile, const char *name, const char *linkage_name,
                              uint64_t address, uint32_t size) {
    const Function *function = function_named(profile, name);
    g_assert_cmpstr(profile_text(profile, function->linkage_name), ==, linkage_name);
    g_assert_cmpuint(function->address, ==, address);
    g_assert_cmpuint(function->size, ==, size);
}

static void test_symbols_give_linkage_names_and_file_offsets(Writer *w) {
    static const FunctionSpec functions[] = {
        {.name = "main", .offset = 0x1100, .size = 0x40},
        {.name = "_ZN4shop5totalEv", .offset = 0x1140, .size = 0x10},
        {.name = "twice", .offset = 0x1200, .size = 0x10},
        {.name = "twice", .offset = 0x1300, .size = 0x20},
        {.name = "unsized", .offset = 0x1400},
        {0},
    };
    writer_start_program(w);
    for (const FunctionSpec *function = functions; function->name; function++)
        write_hit(w, APP + function->offset + 4);
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .bias = 0x400000}, w->big_endian);
    g_auto(Bytes) file = writer_finish(w);
    g_autoptr(Profile) profile = decode_memory(file.data, &files.finder);
    assert_definition(profile, "main", "", 0x1100, 0x40);
    assert_definition(profile, "shop::total", "_ZN4shop5totalEv", 0x1140, 0x10);
    assert_definition(profile, "twice", "", 0, 0);
    assert_definition(profile, "unsized", "", 0, 0);
}

static void test_text_keeps_mangled_names(void) {
    g_autoptr(GString) text = g_string_new("main;_ZN4shop5totalEv 1\n");
    g_autoptr(Profile) profile = decode_memory(text, NULL);
    assert_definition(profile, "main", "", 0, 0);
    assert_definition(profile, "shop::total", "_ZN4shop5totalEv", 0, 0);
}

static void test_only_a_fixed_period_is_recorded(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "cycles", .period = 5000});
    writer_add_event(w,
                     (EventSpec){.name = "cycles:u", .period = 100, .flags = BIT(FLAG_FREQUENCY)});
    writer_add_event(w, (EventSpec){.name = "cpu-clock",
                                    .type = PERF_TYPE_SOFTWARE,
                                    .period = 100,
                                    .flags = BIT(FLAG_FREQUENCY)});
    writer_start_app(w);
    write_hit(w, APP);
    g_auto(Bytes) file = writer_finish(w);
    g_autoptr(Profile) profile = decode_memory(file.data, NULL);
    const Event *events = profile->events.at;
    g_assert_cmpuint(events[0].period, ==, 5000);
    g_assert_cmpuint(events[1].period, ==, 0);
    g_assert_cmpuint(events[2].period, ==, 10000000);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/definitions/symbols-give-linkage-names-and-file-offsets",
                    test_symbols_give_linkage_names_and_file_offsets);
    g_test_add_func("/definitions/text-keeps-mangled-names", test_text_keeps_mangled_names);
    add_writer_test("/definitions/only-a-fixed-period-is-recorded",
                    test_only_a_fixed_period_is_recorded);
    return g_test_run();
}
