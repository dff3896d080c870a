/* What the server takes of a worker's result, which may be made up. */
#include "server/worker/result.h"

#include "decoder/base/error.h"
#include "decoder/model/first_view.h"
#include "decoder/model/outline.h"
#include "decoder/model/pack.h"
#include "server/worker/precompute.h"
#include "storage/catalog/row_limits.h"
#include "tests/unit/support/model.h"

enum {
    MEMORY = 16 << 20
};

static void take_small_profile(Decoded *decoded) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main;work 5");
    g_autoptr(GBytes) packed = profile_pack(profile);
    g_assert_true(result_take_profile(decoded, packed, MEMORY, NULL));
}

static GBytes *blob_of_spaces(size_t size) {
    g_autofree char *spaces = g_strnfill(size, ' ');
    return first_view_pack(1, spaces, size);
}

static void test_expansion_is_bounded_by_worker_memory(void) {
    g_auto(Decoded) decoded = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) blob = blob_of_spaces(MEMORY / 8);
    g_assert_false(result_take_profile(&decoded, blob, MEMORY, &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_TOO_LARGE);
    g_assert_nonnull(strstr(error->message, "--worker-memory"));
}

static void test_outline_must_be_the_profiles(void) {
    const char *const stacks[] = {"app;main;work 5", "app;main;work 6"};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_auto(Decoded) decoded = {0};
        take_small_profile(&decoded);
        g_autoptr(Profile) profile = profile_of("cycles", stacks[i]);
        g_autoptr(Profile) outline = profile_outline(profile);
        g_autoptr(GBytes) packed = profile_pack(outline);
        g_assert_cmpint(result_take_outline(&decoded, packed, MEMORY, NULL), ==, i == 0);
    }
}

static bool takes_total(FunctionTotal total) {
    g_auto(Decoded) decoded = {0};
    take_small_profile(&decoded);
    struct {
        uint32_t header[4]; /* one row, and no families */
        FunctionTotal total;
    } packed = {{1}, total};
    g_autoptr(GBytes) body = g_bytes_new(&packed, sizeof packed);
    return result_take_totals(&decoded, body, NULL);
}

static void test_totals_must_be_possible(void) {
    g_assert_true(takes_total((FunctionTotal){0, 1, 5, 5}));
    g_assert_false(takes_total((FunctionTotal){1, 1, 5, 5}));
    g_assert_false(takes_total((FunctionTotal){0, 2, 5, 5}));
    g_assert_false(takes_total((FunctionTotal){0, 1, 5, 4}));
    g_assert_false(takes_total((FunctionTotal){0, 1, 5, 6}));
}

static void test_first_view_is_bounded(void) {
    for (size_t excess = 0; excess <= 1; excess++) {
        g_auto(Decoded) decoded = {.totals = g_bytes_new(NULL, 0)};
        /* The limit includes the sections' framing. */
        g_autoptr(GBytes) view = blob_of_spaces(MAX_FIRST_VIEW_SIZE - 64 + 64 * excess);
        g_assert_cmpint(result_take_first_view(&decoded, view, NULL), ==, !excess);
    }
}

static void assert_refused(const Profile *profile, const char *limit) {
    g_auto(Decoded) decoded = {0};
    g_autoptr(GBytes) packed = profile_pack(profile);
    g_autoptr(GError) error = NULL;
    g_assert_false(result_take_profile(&decoded, packed, UINT64_MAX, &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_TOO_LARGE);
    g_assert_nonnull(strstr(error->message, limit));
}

static void test_rows_are_limited(void) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main;work 5");
    vec_extend(&profile->threads,
               1000000 - profile->functions.count - (profile->modules.count - 1));
    g_assert_true(check_row_limits(profile, NULL));
    vec_push(&profile->modules, (Module){0});
    assert_refused(profile, "limit is 1000000");

    profile->threads.count = 40000;
    vec_extend(&profile->warnings, 10001);
    assert_refused(profile, "limit is 10000 ");

    profile->warnings.count = 0;
    g_autofree char *text = g_strnfill(4000, 'x');
    Name long_name = profile_name(profile, text);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        profile->threads.at[i].comm = long_name;
    assert_refused(profile, "limit is 128 MiB");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/result/expansion-is-bounded-by-worker-memory",
                    test_expansion_is_bounded_by_worker_memory);
    g_test_add_func("/result/outline-must-be-the-profiles", test_outline_must_be_the_profiles);
    g_test_add_func("/result/totals-must-be-possible", test_totals_must_be_possible);
    g_test_add_func("/result/first-view-is-bounded", test_first_view_is_bounded);
    g_test_add_func("/result/rows-are-limited", test_rows_are_limited);
    return g_test_run();
}
