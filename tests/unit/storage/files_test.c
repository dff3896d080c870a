/* Which symbol files can be held at once, without the copy that a decode should not wait for. */
#include "storage/catalog/files.h"

#include "decoder/base/fd.h"
#include "tests/unit/support/bytes.h"
#include "tests/unit/support/store.h"

static void test_only_a_stored_file_is_held_at_once(void) {
    g_autoptr(Store) store = open_store();
    g_auto(Fd) fd = memory_file("symbols", strlen("symbols"));
    FileHash kept, held;
    g_assert_false(store_hold_small_file(store, fd, &held));

    g_assert_true(store_keep_file(store, fd, FILE_IS_SETTLED, &kept, NULL));
    g_assert_true(store_hold_small_file(store, fd, &held));
    g_assert_cmpstr(held.hex, ==, kept.hex);
    store_release_file(store, &kept);
    g_assert_cmpuint(store_file_size(store, &held, NULL), ==, strlen("symbols"));

    store_release_file(store, &held);
    g_assert_false(store_hold_small_file(store, fd, &held));
    g_assert_cmpuint(store_file_size(store, &kept, NULL), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/files/only-a-stored-file-is-held-at-once",
                    test_only_a_stored_file_is_held_at_once);
    return g_test_run();
}
