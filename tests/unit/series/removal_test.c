/* How series leave the store: as garbage, by retention, and after damage. */
#include "decoder/base/error.h"
#include "storage/catalog/transaction.h"
#include "storage/series/expiry.h"
#include "storage/series/part_reader.h"
#include "storage/series/salvage.h"
#include "storage/series/series_objects.h"
#include "tests/unit/series/fixture.h"
#include "tests/unit/support/seeds.h"

static void append_part(GString *seed, const char *block, uint64_t offset, uint64_t size) {
    g_autoptr(GBytes) blob = g_bytes_new(block + offset, size);
    seed_append_blob(seed, blob);
    g_string_append(seed, PART_MARK);
}

/* For the fuzzer `block`. */
static void save_seed(Fixture *self, Tier tier) {
    g_auto(Parts) parts = {0};
    Db *db = store_borrow_reader(self->store);
    parts_older(db, tier, END_OF_TIME, false, 1, &parts);
    store_return_reader(self->store, db);
    g_autoptr(PartReader) reader = part_reader_open(self->store->objects, parts.at, NULL);
    g_autofree char *path = store_path_of(self->store, parts.at->object), *block = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &block, &size, NULL));
    const BlockIndex *index = &reader->index;
    uint64_t index_at = index->dictionary_offset + index->dictionary_size;
    g_autoptr(GString) seed = g_string_new(NULL);
    append_part(seed, block, index_at, size - BLOCK_TRAILER_SIZE - index_at);
    append_part(seed, block, index->dictionary_offset, index->dictionary_size);
    for (uint32_t i = 0; i < index->pages.count; i++)
        append_part(seed, block, index->pages.at[i].offset, index->pages.at[i].size);
    seed_save("block", seed->str, seed->len);
}

static void test_objects_go_with_their_parts(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    for (unsigned i = 0; i < 20; i++)
        fixture_add(&self, (Push){0, EPOCH + i * SECOND_MS, 1000, {i}});
    fixture_compact_fully(&self);
    save_seed(&self, TIER_SLICES);
    save_seed(&self, TIER_HOURS);
    g_assert_true(series_collect_all_garbage(self.store, NULL));
    g_autofree char *path = store_path_of(self.store, SERIES_PREFIX);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    unsigned objects = 0;
    while (g_dir_read_name(listing))
        objects++;
    g_assert_cmpuint(objects, ==, TIER_COUNT);
}

static void test_a_late_slice_is_merged_into_a_settled_window(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    for (unsigned i = 0; i < 3; i++) {
        fixture_add(&self, (Push){0, EPOCH + i * SECOND_MS, 1000, {1}});
        fixture_compact_fully(&self);
        g_assert_cmpint(fixture_count(&self, "SELECT count(*) FROM series_blocks"), ==, TIER_COUNT);
        g_assert_cmpint(fixture_count(&self, "SELECT min(is_settled) FROM series_blocks"), ==, 1);
    }
}

static void expire_fully(Fixture *self, SeriesCutoffs cutoffs) {
    for (unsigned jobs = 1; jobs;)
        g_assert_true(series_expire(self->store, cutoffs, &jobs, NULL));
}

/* Each is within one hour, so that it is wholly on one side of a horizon. */
static void add_short_pushes(Fixture *self) {
    for (unsigned i = 0; i < 60; i++) {
        Push push = fixture_random_push(self);
        push.length = 1;
        fixture_add(self, push);
    }
}

static void test_expired_hours_are_gone(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    add_short_pushes(&self);
    fixture_compact_fully(&self);
    add_short_pushes(&self);
    int64_t horizon = EPOCH + 6 * HOUR_MS;
    expire_fully(&self, (SeriesCutoffs){.series = horizon + MINUTE_MS});
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self.pushes.count; i++)
        if (self.pushes.at[i].start >= horizon)
            self.pushes.at[kept++] = self.pushes.at[i];
    self.pushes.count = kept;
    fixture_add(&self, (Push){0, horizon - 1, 1, {1}});
    g_assert_cmpuint(self.pushes.count, ==, kept);
    fixture_ask_randomly(&self);

    fixture_add(&self, (Push){0, EPOCH + 3 * DAY_MS, 0, {1}});
    expire_fully(&self, (SeriesCutoffs){.series = EPOCH + 9000 * DAY_MS});
    g_assert_cmpint(fixture_count(&self, "SELECT (SELECT count(*) FROM series_blocks)"
                                         " + (SELECT count(*) FROM series_log)"
                                         " + (SELECT count(*) FROM series_digests)"
                                         " + (SELECT count(*) FROM series_level_spans)"
                                         " + (SELECT count(*) FROM label_sets)"),
                    ==, 0);
    self.pushes.count = 0;
    fixture_add(&self, (Push){0, EPOCH + 9 * DAY_MS, 1, {1}}); /* the clock was wrong */
    g_assert_cmpuint(self.pushes.count, ==, 1);
}

static void test_a_thinned_hour_counts_at_its_start(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    for (unsigned round = 0; round < 2; round++) { /* the second comes late */
        add_short_pushes(&self);
        fixture_compact_fully(&self);
        expire_fully(&self, (SeriesCutoffs){.slices = EPOCH + 9 * DAY_MS});
    }
    g_assert_cmpint(fixture_count(&self, "SELECT count(*) FROM series_blocks WHERE tier = 0"), ==,
                    0);
    for (uint32_t i = 0; i < self.pushes.count; i++)
        self.pushes.at[i].start = round_down(self.pushes.at[i].start, HOUR_MS);
    for (unsigned i = 0; i < 40; i++) {
        Question question = fixture_random_question(&self);
        question.is_level = question.only_tagged = false;
        fixture_check(&self, &question);
    }
}

static void test_a_damaged_roll_up_is_made_again(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    add_short_pushes(&self);
    for (Tier tier = TIER_HOURS; tier < TIER_COUNT; tier++) {
        fixture_compact_fully(&self);
        g_autoptr(json_t) rows = store_read_rows(
            self.store, SQL("SELECT object FROM series_blocks WHERE tier = ?", sql_int(tier)),
            NULL);
        const char *key = row_text(json_array_get(rows, 0), "object");
        g_autoptr(GError) error = NULL;
        g_assert_false(series_object_give_up(self.store, key, &error));
        g_assert_error(error, STACKYARD_ERROR, ERROR_CONFLICT);
        g_autofree char *path = store_path_of(self.store, key);
        g_assert_cmpint(truncate(path, 40), ==, 0);
        g_assert_true(series_object_give_up(self.store, key, NULL));
        fixture_ask_randomly(&self);
    }
    fixture_compact_fully(&self);
    fixture_ask_randomly(&self);
}

static void test_a_partly_thinned_day_loses_only_its_thinned_hours(void) {
    g_auto(Fixture) self = fixture_new(roomy);
    fixture_add(&self, (Push){0, EPOCH, 1000, {1}});
    self.pushes.count = 0; /* its hour will be lost */
    fixture_add(&self, (Push){0, EPOCH + 2 * HOUR_MS, 1000, {20}});
    fixture_compact_fully(&self);
    expire_fully(&self, (SeriesCutoffs){.slices = EPOCH + HOUR_MS});
    g_autoptr(json_t) rows =
        store_read_rows(self.store, SQL("SELECT object FROM series_blocks WHERE tier = 1"), NULL);
    g_assert_cmpuint(json_array_size(rows), ==, 1);
    const char *key = row_text(json_array_get(rows, 0), "object");
    g_autofree char *path = store_path_of(self.store, key);
    g_assert_cmpint(truncate(path, 40), ==, 0);
    g_assert_true(series_object_give_up(self.store, key, NULL));
    for (unsigned round = 0; round < 2; round++) {
        fixture_check(&self, &(Question){.edges = {EPOCH - DAY_MS, EPOCH + DAY_MS}, .buckets = 1});
        fixture_compact_fully(&self);
    }
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/series/objects", test_objects_go_with_their_parts);
    g_test_add_func("/series/late", test_a_late_slice_is_merged_into_a_settled_window);
    g_test_add_func("/series/expiry", test_expired_hours_are_gone);
    g_test_add_func("/series/thinning", test_a_thinned_hour_counts_at_its_start);
    g_test_add_func("/series/damage", test_a_damaged_roll_up_is_made_again);
    g_test_add_func("/series/damage-after-thinning",
                    test_a_partly_thinned_day_loses_only_its_thinned_hours);
    return fixture_run_tests();
}
