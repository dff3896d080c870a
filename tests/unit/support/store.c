#include "tests/unit/support/store.h"

#include "tests/unit/support/folder.h"

static char *folder; /* each test has its own inside it */

static void remove_folder(void) {
    remove_tree(folder);
}

Store *open_store(void) {
    if (!folder) {
        folder = g_dir_make_tmp("stackyard-test-XXXXXX", NULL);
        g_assert_cmpint(atexit(remove_folder), ==, 0);
    }
    g_autofree char *path = g_build_filename(folder, g_test_get_path(), NULL);
    Store *store = store_open((StoreOptions){.folder = path}, NULL);
    g_assert_nonnull(store);
    return store;
}
