/* The stored form of a profile and of its samples. */
#include "decoder/model/pack.h"

#include "decoder/model/compress.h"
#include "server/query/top.h"
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/model.h"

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
    profile->wall_time = 1700000000;
    profile_add_label(profile, "host", "recorder");
    profile_warn(profile, "truncated", "copy it again", "it ends at byte %d", 7);
    json_object_set_new(profile->details, "answer", json_integer(6));
    return profile;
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
    g_assert_cmpint(profile->wall_time, ==, 1700000000);
    g_assert_true(json_equal(profile->details, original->details));
}

/* Damage inside the envelope, where zstd cannot notice it. */
static GBytes *damaged_copy(GBytes *packed, GRand *random) {
    uint8_t version = *(const uint8_t *)g_bytes_get_data(packed, NULL);
    g_autoptr(GBytes) plain = blob_expand(packed, version, 1 << 20, NULL);
    g_autoptr(GString) copy =
        g_string_new_len(g_bytes_get_data(plain, NULL), (gssize)g_bytes_get_size(plain));
    damage(copy, random);
    return blob_compress(version, copy->str, copy->len);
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
    g_autoptr(GBytes) newer = blob_compress(UINT8_MAX, "", 0);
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
    return g_test_run();
}
