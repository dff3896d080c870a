/* pprof. The field numbers are those of the format, and none comes from the decoder. */
#include "tests/unit/support/foreign.h"

#define STACK " ;main@/app(a.go:9)+parse@/app(a.go:3);[app]@/app "
#define READING "pprof\ncpu/nanoseconds" STACK "4 40\nsamples/count" STACK "4 4\n"

enum {
    SAMPLES = 1,
    COUNT,
    CPU,
    NANOSECONDS,
    MAIN,
    PARSE,
    SOURCE,
    PROGRAM,
    PATTERN
};

static void put_varint(GString *out, uint64_t value) {
    for (; value > 127; value >>= 7)
        g_string_append_c(out, (char)(value | 128));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, uint64_t field, uint64_t value) {
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Frees `body`. */
static void put_field(GString *out, uint64_t field, GString *body) {
    put_varint(out, field << 3 | 2);
    put_varint(out, body->len);
    g_string_append_len(out, body->str, (gssize)body->len);
    g_string_free(body, TRUE);
}

/* A message whose fields 1, 2, ... have these values. */
static GString *message(Words values) {
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < values.count; i++)
        put_number(out, i + 1, values.at[i]);
    return out;
}

static void put_repeated(GString *out, uint64_t field, Words values, bool unpacked) {
    if (unpacked) {
        for (size_t i = 0; i < values.count; i++)
            put_number(out, field, values.at[i]);
        return;
    }
    GString *packed = g_string_new(NULL);
    for (size_t i = 0; i < values.count; i++)
        put_varint(packed, values.at[i]);
    put_field(out, field, packed);
}

static void put_sample(GString *out, Words locations, Words values, bool unpacked) {
    GString *sample = g_string_new(NULL);
    put_repeated(sample, 1, locations, unpacked);
    put_repeated(sample, 2, values, unpacked);
    put_field(out, 2, sample);
}

static void put_strings(GString *out) {
    static const char *const strings[] = {"",     "samples", "count", "cpu",  "nanoseconds",
                                          "main", "parse",   "a.go",  "/app", "pa.*"};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        put_field(out, 6, g_string_new(strings[i]));
}

typedef struct {
    bool strings_first, unpacked;
} Shape;

/* `parse` is inlined into `main`, and calls an address that has no name. */
static GString *profile_with(Shape shape) {
    GString *out = g_string_new(NULL);
    if (shape.strings_first)
        put_strings(out);
    put_sample(out, WORDS(500, 70), WORDS(3, 30), shape.unpacked);
    put_field(out, 1, message(WORDS(SAMPLES, COUNT)));
    put_field(out, 1, message(WORDS(CPU, NANOSECONDS)));
    put_field(out, 3, message(WORDS(6, 0x1000, 0x2000, 0, PROGRAM)));
    GString *inlined = message(WORDS(70, 6, 0x1100));
    put_field(inlined, 4, message(WORDS(21, 3)));
    put_field(inlined, 4, message(WORDS(20, 9)));
    put_field(out, 4, inlined);
    put_field(out, 4, message(WORDS(500, 6, 0x1200)));
    put_field(out, 5, message(WORDS(20, MAIN, 0, SOURCE)));
    put_field(out, 5, message(WORDS(21, 0, PARSE, SOURCE)));
    put_sample(out, WORDS(500, 70), WORDS(1, 10), shape.unpacked);
    if (!shape.strings_first)
        put_strings(out);
    return out;
}

static void test_types_inlines_and_lines(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    assert_survives_transport(data, READING);
}

static void test_any_order_packed_or_not(void) {
    g_autoptr(GString) data = profile_with((Shape){.strings_first = true, .unpacked = true});
    assert_survives_transport(data, READING);
}

/* Ids that count from 1 are found by position, until one is out of turn. */
static void test_ids_in_order_and_out_of_it(void) {
    g_autoptr(GString) data = g_string_new(NULL);
    put_strings(data);
    put_field(data, 1, message(WORDS(CPU, NANOSECONDS)));
    put_sample(data, WORDS(4, 3, 2, 1), WORDS(10), false);
    put_field(data, 3, message(WORDS(1, 0x1000, 0x2000, 0, PROGRAM)));
    put_field(data, 5, message(WORDS(1, MAIN, 0, SOURCE)));
    put_field(data, 5, message(WORDS(3, COUNT, 0, SOURCE)));
    put_field(data, 5, message(WORDS(2, PARSE, 0, SOURCE)));
    put_field(data, 5, message(WORDS(1, PATTERN, 0, SOURCE)));
    const struct {
        uint64_t id, mapping, function;
    } locations[] = {{1, 1, 1}, {2, 1, 2}, {4, 0, 1}, {3, 1, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(locations); i++) {
        GString *location = message(WORDS(locations[i].id, locations[i].mapping));
        put_field(location, 4, message(WORDS(locations[i].function, locations[i].id)));
        put_field(data, 4, location);
    }
    assert_survives_transport(data, "pprof\ncpu/nanoseconds ;main@/app(a.go:1);parse@/app(a.go:2);"
                                    "count@/app(a.go:3);main(a.go:4) 1 10\n");
}

static void test_addresses_definitions_period_and_times(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    put_field(data, 3, message(WORDS(7, 0x8000, 0x9000, 0x400, PROGRAM)));
    GString *location = message(WORDS(71, 7, 0x8010));
    put_field(location, 4, message(WORDS(22, 13)));
    put_field(data, 4, location);
    put_field(data, 5, message(WORDS(22, COUNT, PATTERN, SOURCE, 12)));
    put_sample(data, WORDS(71), WORDS(1, 10), false);
    put_number(data, 9, 1700000000000000001);
    put_number(data, 10, 5);
    put_field(data, 11, message(WORDS(CPU, NANOSECONDS)));
    put_number(data, 12, 10);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    const Profile *profile = decoded->profile;
    const Location *leaf =
        profile_leaf(profile, profile->tallies.at[profile->tallies.count - 1].stack);
    g_assert_cmphex(leaf->address, ==, 0x410);
    const Function *function =
        &profile->functions.at[profile->frames.at[leaf->first_frame].function];
    g_assert_cmpstr(profile_text(profile, function->linkage_name), ==, "pa.*");
    g_assert_cmpuint(function->start_line, ==, 12);
    g_assert_cmpuint(profile->events.at[0].period, ==, 0);
    g_assert_cmpuint(profile->events.at[1].period, ==, 10);
    g_assert_cmpint(profile->wall_start, ==, 1700000000000000001);
    g_assert_cmpint(profile->wall_end, ==, 1700000000000000006);
}

/* The same offset is a leaf in one sample and a caller in the other. */
static void test_unnamed_address_keeps_build_id_and_offset(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    put_field(data, 6, g_string_new("AB12CD"));
    put_field(data, 3, message(WORDS(7, 0x8000, 0x9000, 0x3000, PROGRAM, PATTERN + 1)));
    put_field(data, 4, message(WORDS(71, 7, 0x8010)));
    put_sample(data, WORDS(71, 71), WORDS(1, 10), false);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    const Profile *profile = decoded->profile;
    uint32_t stack = profile->tallies.at[profile->tallies.count - 1].stack;
    const Location *leaf = profile_leaf(profile, stack),
                   *caller = profile_leaf(profile, profile->stacks.at[stack].caller);
    g_assert_cmphex(leaf->address, ==, 0x3010);
    g_assert_cmphex(caller->address, ==, 0x3010);
    g_assert_true(!leaf->is_return_address && caller->is_return_address);
    const Module *module = &profile->modules.at[leaf->module];
    g_assert_cmpstr(profile_text(profile, module->build_id), ==, "ab12cd");
    g_assert_cmphex(module->mapping_offset, ==, 0x3000);
    g_assert_cmphex(module->mapping_size, ==, 0x1000);
    g_assert_cmpuint(profile->modules.count, ==, 3); /* none, and /app with and without the id */
}

/* `labels` are pairs of a key and a text. */
static void put_labelled_sample(GString *out, Words labels) {
    GString *sample = g_string_new(NULL);
    put_repeated(sample, 1, WORDS(500, 70), false);
    put_repeated(sample, 2, WORDS(1, 10), false);
    for (size_t i = 0; i < labels.count; i += 2)
        put_field(sample, 3, message(WORDS(labels.at[i], labels.at[i + 1])));
    put_field(out, 2, sample);
}

static void test_labels_become_tags_and_still_add_up(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    put_labelled_sample(data, WORDS(MAIN, CPU, PARSE, COUNT));
    put_labelled_sample(data, WORDS(PARSE, COUNT, MAIN, CPU));
    put_labelled_sample(data, WORDS(MAIN, SOURCE));
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    const Profile *profile = decoded->profile;
    g_assert_cmpuint(profile->tag_sets.count, ==, 3);
    const Tally *last = &profile->tallies.at[profile->tallies.count - 1];
    Label tag = profile->tags.at[profile->tag_sets.at[last->tag_set].first_tag];
    g_assert_cmpstr(profile_text(profile, tag.key), ==, "main");
    g_assert_cmpstr(profile_text(profile, tag.value), ==, "a.go");
    g_assert_cmpuint(last->weight, ==, 10);
    assert_text(folded_text(profile, NULL), ";main;app+200 70\n");
}

static void test_too_many_labels_cost_only_the_tags(void) {
    for (size_t excess = 0; excess <= 1; excess++) {
        uint64_t labels[2 * (MAX_TAGS + 1)];
        for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
            labels[i] = i % 2 ? 1 + i / 2 % PATTERN : 1 + i / 2 / PATTERN;
        g_autoptr(GString) data = profile_with((Shape){0});
        put_labelled_sample(data, (Words){.at = labels, .count = 2 * (MAX_TAGS + excess)});
        g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
        g_assert_cmpuint(decoded->profile->tags.count, ==, excess ? 0 : MAX_TAGS);
        g_assert_cmpint(profile_has_warning(decoded->profile, "too-many-tags"), ==, excess);
        g_assert_cmpuint(decoded->profile->events.at[1].weight, ==, 50);
    }
}

static void test_default_type(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    g_autoptr(Decoded) last = decode_bytes(data, (DecodeOptions){0});
    g_assert_cmpuint(last->profile->default_event, ==, 1);
    put_number(data, 14, SAMPLES);
    g_autoptr(Decoded) named = decode_bytes(data, (DecodeOptions){0});
    g_assert_cmpuint(named->profile->default_event, ==, 0);
}

/* One sample of locations from the root, divided by ";". In a location, "+" leads to an inlined
 * function. Each name is its function's system name too. */
static GString *profile_dropping(const char *drop, const char *keep, const char *stack) {
    GString *out = g_string_new(NULL);
    put_strings(out);
    put_field(out, 1, message(WORDS(SAMPLES, COUNT)));
    uint64_t string = PATTERN;
    put_field(out, 6, g_string_new(drop));
    put_number(out, 7, ++string);
    put_field(out, 6, g_string_new(keep));
    put_number(out, 8, ++string);
    g_auto(GStrv) locations = g_strsplit(stack, ";", -1);
    GString *sample = g_string_new(NULL);
    for (guint id = g_strv_length(locations); id > 0; id--) {
        g_auto(GStrv) names = g_strsplit(locations[id - 1], "+", -1);
        GString *location = message(WORDS(id));
        for (guint i = g_strv_length(names); i-- > 0;) {
            put_field(out, 6, g_string_new(names[i]));
            string++;
            put_field(out, 5, message(WORDS(string, string, string)));
            put_field(location, 4, message(WORDS(string)));
        }
        put_field(out, 4, location);
        put_number(sample, 1, id);
    }
    put_number(sample, 2, 1);
    put_field(out, 2, sample);
    return out;
}

/* `go tool pprof -traces` keeps the same frames. */
static void test_drop_frames(void) {
    static const struct {
        const char *drop, *keep, *stack, *kept;
    } cases[] = {
        {"", "", "main;_ZN4shop8dispatchEv", "main;shop::dispatch"},
        {"b", "", "a;ab;b;c", "a;ab"},
        {"b.*", "b1", "a;b1;c;b2;d", "a;b1;c"},
        {"a", "", "a;a;b;a;c", "a;a;b"},
        {"a", "", "a+b;c", "a+b;c"},
        {"c", "", "a;b+c+d;e", "a;b"},
        {"b", "", "a+b;c", "a;c"},
        {"b", "", "a;.b;c", "a"},
        {"operator new", "", "a;operator new(unsigned long);c", "a"},
        {"operator new", "", "a;_Znwm;c", "a"},
        {"S::operator\\(\\)", "", "a;_ZN1SclEi;c", "a"},
        {"\\(anonymous namespace\\)::f", "", "a;_ZN12_GLOBAL__N_11fEv;c", "a"},
        {"V::grow", "", "a;_ZN1VIiE4growEv;c", "a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) data = profile_dropping(cases[i].drop, cases[i].keep, cases[i].stack);
        g_autofree char *expected =
            g_strdup_printf("pprof\nsamples/count ;%s 1 1\n", cases[i].kept);
        assert_text(reading_of(data), expected);
    }
}

static void test_negative_type(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    put_sample(data, WORDS(500, 70), WORDS(2, UINT64_MAX), false);
    assert_text(reading_of(data), "pprof\nsamples/count" STACK "6 6\n");
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    assert_text(events_text(decoded->profile), "samples 6 6\n");
    assert_warns(decoded, "negative-values", "are left out: cpu;");

    g_autoptr(GString) other = profile_with((Shape){0});
    put_sample(other, WORDS(500, 70), WORDS(UINT64_MAX, 5), false);
    assert_text(reading_of(other), "pprof\ncpu/nanoseconds" STACK "3 45\n");
}

static void test_inlines_are_stored_once(void) {
    g_autoptr(GString) stack = g_string_new("f0");
    for (unsigned i = 1; i < 200; i++)
        g_string_append_printf(stack, "+f%u", i);
    g_autoptr(GString) data = profile_dropping("", "", stack->str);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    g_assert_cmpuint(decoded->profile->frames.count, ==, 200);
}

static void test_cut_short(void) {
    g_autoptr(GString) data = profile_with((Shape){0});
    size_t last_two_strings = 2 + strlen("pa.*") + 2 + strlen("/app");
    assert_refused(g_string_truncate(data, data->len - last_two_strings), ERROR_MALFORMED,
                   "names or locations that it lacks");
    assert_refused(g_string_truncate(data, data->len - 1), ERROR_MALFORMED, "cut short");
}

static void test_bad_samples(void) {
    g_autoptr(GString) negative = profile_with((Shape){0});
    put_sample(negative, WORDS(70), WORDS(UINT64_MAX, UINT64_MAX), false);
    assert_refused(negative, ERROR_MALFORMED, "negative");
    g_autoptr(GString) narrow = profile_with((Shape){0});
    put_sample(narrow, WORDS(70), WORDS(1), false);
    assert_refused(narrow, ERROR_MALFORMED, "too few");
    g_autoptr(GString) nowhere = profile_with((Shape){0});
    put_sample(nowhere, WORDS(99), WORDS(1, 1), false);
    assert_refused(nowhere, ERROR_MALFORMED, "that it lacks");
}

static void test_overflow_outlasts_a_zero(void) {
    g_autoptr(GString) data = g_string_new(NULL);
    put_strings(data);
    put_field(data, 1, message(WORDS(CPU, NANOSECONDS)));
    put_field(data, 4, message(WORDS(70)));
    put_sample(data, WORDS(70), WORDS(INT64_MAX), false);
    put_sample(data, WORDS(70), WORDS(5), false);
    put_sample(data, WORDS(70), WORDS(0), false);
    assert_refused(data, ERROR_MALFORMED, "2^63");
}

static void test_deep_stack(void) {
    uint64_t locations[MAX_STACK_DEPTH + 9] = {500};
    for (size_t i = 1; i < G_N_ELEMENTS(locations); i++)
        locations[i] = 70;
    g_autoptr(GString) data = profile_with((Shape){0});
    put_sample(data, (Words){.at = locations, .count = G_N_ELEMENTS(locations)}, WORDS(4, 70),
               false);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    assert_warns(decoded, "deep-stacks", "50% of samples");
    g_autofree char *reading = reading_of(data);
    assert_contains(reading, "cpu/nanoseconds ;[truncated];main@");
    assert_contains(reading, ";[app]@/app 4 70\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pprof/types-inlines-and-lines", test_types_inlines_and_lines);
    g_test_add_func("/pprof/any-order-packed-or-not", test_any_order_packed_or_not);
    g_test_add_func("/pprof/ids-in-order-and-out-of-it", test_ids_in_order_and_out_of_it);
    g_test_add_func("/pprof/default-type", test_default_type);
    g_test_add_func("/pprof/drop-frames", test_drop_frames);
    g_test_add_func("/pprof/cut-short", test_cut_short);
    g_test_add_func("/pprof/bad-samples", test_bad_samples);
    g_test_add_func("/pprof/overflow-outlasts-a-zero", test_overflow_outlasts_a_zero);
    g_test_add_func("/pprof/deep-stack", test_deep_stack);
    g_test_add_func("/pprof/negative-type", test_negative_type);
    g_test_add_func("/pprof/inlines-are-stored-once", test_inlines_are_stored_once);
    g_test_add_func("/pprof/unnamed-address-keeps-build-id-and-offset",
                    test_unnamed_address_keeps_build_id_and_offset);
    g_test_add_func("/pprof/addresses-definitions-period-and-times",
                    test_addresses_definitions_period_and_times);
    g_test_add_func("/pprof/labels-become-tags-and-still-add-up",
                    test_labels_become_tags_and_still_add_up);
    g_test_add_func("/pprof/too-many-labels-cost-only-the-tags",
                    test_too_many_labels_cost_only_the_tags);
    return g_test_run();
}
