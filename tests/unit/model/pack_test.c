/* The stored form of a profile and of its samples. */
#include "decoder/model/pack.h"

#include "decoder/model/compress.h"
#include "decoder/model/outline.h"
#include "decoder/model/table.h"
#include "server/query/top.h"
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/model.h"
#include "tests/unit/support/seeds.h"

#define STACKS "app;main 9000000000000000000\napp;main;work@/lib/a.so 2\nother;idle 3\n"

static Profile *full_profile(void) {
    Profile *profile = profile_of("cpu-clock:u", STACKS);
    Frame frames[] = {{.function = 0}, {.function = 1, .file = profile_name(profile, "a.c")}};
    frames[1].line = 42;
    profile_set_frames(profile, 0, frames, G_N_ELEMENTS(frames));
    profile->locations.at[0].address = KERNEL;
    profile->threads.at[0].pid = -1;
    profile->first_time = 5;
    profile->last_time = UINT64_MAX;
    profile->wall_start = 1700000000000000001;
    profile->wall_end = 1700000005000000002;
    profile->locations.at[0].is_return_address = true;
    profile->events.at[0].is_level = true;
    profile->events.at[0].period = 250000;
    Function defined = profile->functions.at[1];
    defined.linkage_name = profile_name(profile, "_Z4workv");
    defined.start_line = 40;
    defined.size = 96;
    defined.address = KERNEL - 16;
    profile_function(profile, defined);
    Label tags[] = {{profile_name(profile, "route"), profile_name(profile, "/cart")},
                    {profile_name(profile, "tenant"), profile_name(profile, "blue")}};
    profile->tallies.at[1].tag_set = profile_tag_set(profile, tags, 1);
    profile->tallies.at[2].tag_set = profile_tag_set(profile, tags, 2);
    vec_push(&profile->checksums,
             (SourceChecksum){1, frames[1].file, profile_name(profile, "d41d")});
    profile_add_label(profile, "host", "recorder");
    profile_warn(profile, "truncated", "copy it again", "it ends at byte %d", 7);
    json_object_set_new(profile->details, "answer", json_integer(6));
    return profile;
}

static void assert_tags_and_event(const Profile *profile) {
    g_assert_true(profile->events.at[0].is_level);
    g_assert_cmpuint(profile->events.at[0].period, ==, 250000);
    g_assert_cmpuint(profile->tallies.at[0].tag_set, ==, NO_TAGS);
    TagSet set = profile->tag_sets.at[profile->tallies.at[2].tag_set];
    g_assert_cmpuint(set.tag_count, ==, 2);
    g_assert_cmpstr(profile_text(profile, profile->tags.at[set.first_tag + 1].key), ==, "tenant");
    g_assert_cmpstr(profile_text(profile, profile->tags.at[set.first_tag + 1].value), ==, "blue");
}

static void test_outline_keeps_tags_but_no_linkage_names(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(Profile) fresh = profile_outline(original);
    g_autoptr(GBytes) packed = profile_pack(fresh);
    g_autoptr(Profile) outline = profile_unpack(packed, NULL);
    assert_tags_and_event(outline);
    g_assert_cmpint(outline->wall_end, ==, original->wall_end);
    for (Name name = 0; name < outline->names.entries.count; name++)
        g_assert_cmpstr(profile_text(outline, name), !=, "_Z4workv");
}

static void test_overloads_have_no_definition(void) {
    g_autoptr(Profile) profile = profile_new();
    Name name = profile_name(profile, "parse");
    Function of_int = {name, .linkage_name = profile_name(profile, "_Z5parsei"), .address = 16};
    Function of_char = {name, .linkage_name = profile_name(profile, "_Z5parsec"), .address = 64};
    uint32_t index = profile_function(profile, of_int);
    profile_function(profile, (Function){name});
    g_assert_cmpuint(profile->functions.at[index].address, ==, 16);
    g_assert_cmpuint(profile_function(profile, of_char), ==, index);
    profile_function(profile, of_int);
    g_assert_cmpuint(profile->functions.at[index].address, ==, 0);
    g_assert_cmpuint(profile->functions.at[index].linkage_name, ==, NO_NAME);
}

static void test_profile_comes_back(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(GBytes) packed = profile_pack(original);
    g_autoptr(Profile) profile = profile_unpack(packed, NULL);
    assert_text(folded_text(profile, NULL),
                "app;main 9000000000000000000\napp;main;work 2\nother;idle 3\n");
    assert_text(events_text(profile), "cpu-clock 3 9000000000000000005\n");
    assert_text(warning_text(profile, "truncated"), "it ends at byte 7; copy it again");
    g_assert_cmpstr(label_value(profile, "host"), ==, "recorder");
    const Frame *inlined = &profile->frames.at[profile->locations.at[0].first_frame + 1];
    g_assert_cmpstr(profile_text(profile, inlined->file), ==, "a.c");
    g_assert_cmpuint(inlined->line, ==, 42);
    g_assert_cmphex(profile->locations.at[0].address, ==, KERNEL);
    g_assert_cmpint(profile->threads.at[0].pid, ==, -1);
    g_assert_cmpuint(profile->last_time, ==, UINT64_MAX);
    g_assert_cmpint(profile->wall_start, ==, 1700000000000000001);
    g_assert_cmpint(profile->wall_end, ==, 1700000005000000002);
    g_assert_true(profile->locations.at[0].is_return_address);
    g_assert_false(profile->locations.at[1].is_return_address);
    const Function *work = &profile->functions.at[1];
    g_assert_cmpstr(profile_text(profile, work->linkage_name), ==, "_Z4workv");
    g_assert_cmpuint(work->start_line, ==, 40);
    g_assert_cmpuint(work->size, ==, 96);
    g_assert_cmphex(work->address, ==, KERNEL - 16);
    g_assert_cmpstr(profile_text(profile, profile->checksums.at[0].md5), ==, "d41d");
    assert_tags_and_event(profile);
    seed_save_stored(packed, &(GPtrArray){0});
    g_assert_true(json_equal(profile->details, original->details));
}

static GString *sections_of(GBytes *packed) {
    g_autoptr(GBytes) plain = blob_expand(packed, 1 << 20, NULL);
    return g_string_new_len(g_bytes_get_data(plain, NULL), (gssize)g_bytes_get_size(plain));
}

/* Damage inside the envelope, where the checksum cannot notice it. */
static GBytes *damaged_copy(GBytes *packed, GRand *random) {
    g_autoptr(GString) copy = sections_of(packed);
    damage(copy, random);
    return blob_compress(copy->str, copy->len);
}

static void test_unknown_section_is_skipped(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(GBytes) packed = profile_pack(original);
    g_autoptr(GString) plain = g_string_prepend(sections_of(packed), "\x7f\x05later");
    g_autoptr(GBytes) longer = blob_compress(plain->str, plain->len);
    g_autoptr(Profile) profile = profile_unpack(longer, NULL);
    g_autoptr(GBytes) again = profile_pack(profile);
    g_assert_true(g_bytes_equal(again, packed));
}

static void test_unknown_column_is_skipped_and_absent_one_is_zero(void) {
    const TableLayout layout = {
        sizeof(Label), .columns = {{1, MEMBER(Label, key), 10}, {2, MEMBER(Label, value), 10}}};
    uint8_t bytes[] = {0, 1, 2, /* unknown: */ 9, 2, 5, 5, /* keys: */ 1, 2, 7, 8};
    Label rows[2] = {{1, 1}, {1, 1}};
    StoredTable table;
    g_assert_true(stored_table_open(cursor_over(bytes, sizeof bytes, false), &layout, &table));
    g_assert_true(stored_table_read(&table, &layout, rows));
    g_assert_cmpmem(rows, sizeof rows, ((Label[]){{7, 0}, {8, 0}}), sizeof rows);
    bytes[sizeof bytes - 1] = 10;
    g_assert_false(stored_table_read(&table, &layout, rows));
    bytes[2] = 100; /* more rows than its bytes could hold */
    g_assert_false(stored_table_open(cursor_over(bytes, sizeof bytes, false), &layout, &table));
}

static void test_table_is_read_into_a_larger_row(void) {
    static Label written[1000];
    static Module rows[G_N_ELEMENTS(written)];
    const TableLayout old = {sizeof(Label), .columns = {{1, MEMBER(Label, key), 10}}};
    const TableLayout grown = {sizeof(Module), .columns = {{1, MEMBER(Module, path), 10},
                                                           {2, MEMBER(Module, samples), 10}}};
    written[999].key = 7;
    g_autoptr(GString) out = g_string_new(NULL);
    stored_table_write(out, &old, written, G_N_ELEMENTS(written));
    StoredTable table;
    g_assert_true(stored_table_open(cursor_over(out->str, out->len, false), &grown, &table));
    g_assert_true(stored_table_read(&table, &grown, rows));
    g_assert_cmpuint(rows[999].path, ==, 7);
}

/* zstd ignores a few bits, which then change nothing. */
static void test_flipped_bit_never_changes_a_profile(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(GBytes) packed = profile_pack(original);
    size_t size = g_bytes_get_size(packed);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint8_t *bytes = g_memdup2(g_bytes_get_data(packed, NULL), size);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        g_autoptr(GBytes) flipped = g_bytes_new_take(bytes, size);
        g_autoptr(Profile) profile = profile_unpack(flipped, NULL);
        g_autoptr(GBytes) again = profile ? profile_pack(profile) : NULL;
        g_assert_true(!again || g_bytes_equal(again, packed));
    }
}

static void test_damaged_profile_is_refused_or_safe_to_query(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(GBytes) packed = profile_pack(original);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned accepted = 0;
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GBytes) damaged = damaged_copy(packed, random);
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) profile = profile_unpack(damaged, &error);
        g_assert_true((profile == NULL) == (error != NULL));
        if (!profile)
            continue;
        accepted++;
        SingleProfile single = single_profile(profile, NULL);
        g_autoptr(Top) top = top_build(&single.selection, &(Query){0}, "line", NULL);
        g_assert_nonnull(top);
    }
    g_assert_cmpuint(accepted, >, 0);
}

static void test_cut_or_newer_blob_is_refused(void) {
    g_autoptr(Profile) original = full_profile();
    g_autoptr(GBytes) packed = profile_pack(original);
    for (size_t size = 0; size < g_bytes_get_size(packed); size++) {
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(packed, 0, size);
        g_assert_null(profile_unpack(cut, NULL));
    }
    GByteArray *bytes = g_bytes_unref_to_array(profile_pack(original));
    bytes->data[0]++;
    g_autoptr(GBytes) newer = g_byte_array_free_to_bytes(bytes);
    g_autoptr(GError) error = NULL;
    g_assert_null(profile_unpack(newer, &error));
    assert_contains(error->message, "version");
}

static uint64_t value_of(uint64_t sample, Column column) {
    if (column == COLUMN_TALLY || column == COLUMN_PAGE_SIZE)
        return 0;
    /* Used in the first chunk, and only from its second sample in the third, which reuses its room.
     */
    if (column == COLUMN_TRANSACTION && sample / CHUNK_SAMPLES && sample != 2 * CHUNK_SAMPLES + 1)
        return 0;
    return column == COLUMN_WEIGHT ? sample : (sample + column) * UINT64_C(0x9e3779b97f4a7c15);
}

static GPtrArray *write_chunks(Profile *profile, uint64_t count) {
    GPtrArray *chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(SampleWriter) writer = sample_writer_new(profile, chunks_kept_in(chunks));
    for (uint64_t i = 0; i < count; i++) {
        Sample sample;
        for (Column column = 0; column < COLUMN_COUNT; column++)
            sample.column[column] = value_of(i, column);
        sample_writer_add(writer, 0, 0, whole_stack(1), &sample);
    }
    sample_writer_finish(writer);
    return chunks;
}

static SampleChunk chunk;

static void test_samples_come_back_across_chunks(void) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main 1");
    g_autoptr(GPtrArray) chunks = write_chunks(profile, 2 * CHUNK_SAMPLES + 3);
    uint64_t seen = 0;
    for (guint i = 0; i < chunks->len; i++) {
        g_assert_true(sample_chunk_unpack(chunks->pdata[i], profile, UINT32_MAX, &chunk, NULL));
        for (uint32_t row = 0; row < chunk.count; row++, seen++)
            for (Column column = 0; column < COLUMN_COUNT; column++)
                g_assert_cmphex(chunk.column[column][row], ==, value_of(seen, column));
    }
    g_assert_cmpuint(seen, ==, 2 * CHUNK_SAMPLES + 3);
}

static GBytes *chunk_of_two(const char *event, uint64_t weight) {
    g_autoptr(Profile) profile = profile_of(event, "app;main 1");
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(SampleWriter) writer = sample_writer_new(profile, chunks_kept_in(chunks));
    for (uint64_t time = 200; time >= 100; time -= 100)
        sample_writer_add(writer, 0, 0, whole_stack(1),
                          &(Sample){{[COLUMN_TIME] = time, [COLUMN_WEIGHT] = weight}});
    sample_writer_finish(writer);
    return g_bytes_ref(chunks->pdata[0]);
}

static void test_chunk_tells_its_span(void) {
    g_autoptr(GBytes) instants = chunk_of_two("cycles", 50);
    g_assert_false(sample_chunk_may_overlap(instants, (Interval){1, 100}));
    g_assert_true(sample_chunk_may_overlap(instants, (Interval){1, 101}));
    g_assert_true(sample_chunk_may_overlap(instants, (Interval){200, 300}));
    g_assert_false(sample_chunk_may_overlap(instants, (Interval){201, 300}));
    g_autoptr(GBytes) waits = chunk_of_two("off-cpu", 50);
    g_assert_true(sample_chunk_may_overlap(waits, (Interval){249, 300}));
    g_assert_false(sample_chunk_may_overlap(waits, (Interval){251, 300}));
}

/* The span is a frame of its own, so one cut leaves a blob that expands. */
static void test_cut_chunk_is_refused(void) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main 1");
    g_autoptr(GBytes) packed = chunk_of_two("cycles", 50);
    for (size_t size = 0; size < g_bytes_get_size(packed); size++) {
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(packed, 0, size);
        g_assert_false(sample_chunk_unpack(cut, profile, UINT32_MAX, &chunk, NULL));
    }
}

static void test_damaged_chunk_is_refused_or_in_range(void) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main 1");
    g_autoptr(GPtrArray) chunks = write_chunks(profile, 3);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned accepted = 0;
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GBytes) damaged = damaged_copy(chunks->pdata[0], random);
        if (!sample_chunk_unpack(damaged, profile, UINT32_MAX, &chunk, NULL))
            continue;
        accepted++;
        for (uint32_t row = 0; row < chunk.count; row++)
            g_assert_cmpuint(chunk.column[COLUMN_TALLY][row], ==, 0);
    }
    g_assert_cmpuint(accepted, >, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pack/profile-comes-back", test_profile_comes_back);
    g_test_add_func("/pack/damaged-profile-is-refused-or-safe-to-query",
                    test_damaged_profile_is_refused_or_safe_to_query);
    g_test_add_func("/pack/cut-or-newer-blob-is-refused", test_cut_or_newer_blob_is_refused);
    g_test_add_func("/pack/samples-come-back-across-chunks", test_samples_come_back_across_chunks);
    g_test_add_func("/pack/damaged-chunk-is-refused-or-in-range",
                    test_damaged_chunk_is_refused_or_in_range);
    g_test_add_func("/pack/outline-keeps-tags-but-no-linkage-names",
                    test_outline_keeps_tags_but_no_linkage_names);
    g_test_add_func("/pack/overloads-have-no-definition", test_overloads_have_no_definition);
    g_test_add_func("/pack/unknown-section-is-skipped", test_unknown_section_is_skipped);
    g_test_add_func("/pack/unknown-column-is-skipped-and-absent-one-is-zero",
                    test_unknown_column_is_skipped_and_absent_one_is_zero);
    g_test_add_func("/pack/flipped-bit-never-changes-a-profile",
                    test_flipped_bit_never_changes_a_profile);
    g_test_add_func("/pack/chunk-tells-its-span", test_chunk_tells_its_span);
    g_test_add_func("/pack/cut-chunk-is-refused", test_cut_chunk_is_refused);
    g_test_add_func("/pack/table-is-read-into-a-larger-row", test_table_is_read_into_a_larger_row);
    return g_test_run();
}
