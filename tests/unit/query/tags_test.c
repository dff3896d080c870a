#include "server/query/tag_filter.h"

static void test_a_set_is_tested_without_a_profile(void) {
    g_auto(Matches) tags = {0};
    g_assert_true(matches_add(&tags, "tag", "route=~/p.*", NULL));
    g_assert_true(matches_add(&tags, "tag", "tenant!=acme", NULL));
    Query query = {.samples.tags = tags};
    g_autoptr(TagFilter) filter = tag_filter_new(&query);
    Names names;
    names_init(&names);
    const Label set[] = {{names_add_string(&names, "route"), names_add_string(&names, "/pay")},
                         {names_add_string(&names, "tenant"), names_add_string(&names, "acme")}};
    for (uint32_t count = 0; count <= G_N_ELEMENTS(set); count++) {
        bool passes = false;
        g_assert_true(tag_filter_test(filter, &names, set, count, &passes, NULL));
        g_assert_cmpint(passes, ==, count == 1);
    }
    names_clear(&names);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tags/set-without-profile", test_a_set_is_tested_without_a_profile);
    return g_test_run();
}
