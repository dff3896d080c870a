#include "server/query/groupings.h"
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

static void assert_keys(const Query *query, const char *by, const char *expected) {
    g_auto(GStrv) keys = query_tag_keys(query, by);
    g_autofree char *joined = g_strjoinv(",", keys);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_a_query_names_each_key_once(void) {
    g_auto(Matches) tags = {0};
    g_assert_true(matches_add(&tags, "tag", "route!=/pay", NULL));
    g_assert_true(matches_add(&tags, "tag", "span id =~ a.*", NULL));
    g_assert_true(matches_add(&tags, "tag", "route!=/home", NULL));
    Query query = {.samples.tags = tags};
    assert_keys(&query, NULL, "route,span id");
    assert_keys(&query, "tag:route", "route,span id");
    assert_keys(&query, "tag:tenant", "route,span id,tenant");
    assert_keys(&(Query){0}, "label:host", "");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tags/set-without-profile", test_a_set_is_tested_without_a_profile);
    g_test_add_func("/tags/keys", test_a_query_names_each_key_once);
    return g_test_run();
}
