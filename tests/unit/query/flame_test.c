/* The call tree, and the part of it that is drawn. */
#include "server/query/flame.h"

#include <inttypes.h>

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/model.h"

#define STACKS "app;main;parse;lex 40\napp;main;draw 30\napp;main;save;Parse 5\nhelper;idle 20"

static Flame *flame_of(FlameView view) {
    g_autoptr(Profile) profile = profile_of("cycles", STACKS);
    SingleProfile single = single_profile(profile, NULL);
    return flame_build(&single.selection, &(Query){0}, view, NULL);
}

/* "PARENT>NAME=TOTAL" for each node that is kept. */
static char *nodes_text(const Flame *flame) {
    GString *text = g_string_new(NULL);
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        FlameNode node = flame->nodes.at[i];
        g_string_append_printf(text, "%s>%s=%" PRIu64 " ",
                               call_tree_name(flame->tree, flame->nodes.at[node.parent].node),
                               call_tree_name(flame->tree, node.node),
                               flame->branches[node.node].total);
    }
    return g_string_free(text, FALSE);
}

static void test_pruning_keeps_the_heaviest_and_every_total(void) {
    const char *all = ">app=75 app>main=75 main>parse=40 parse>lex=40 main>draw=30 >helper=20 "
                      "helper>idle=20 main>save=5 save>Parse=5 ";
    for (uint32_t most = 1; most <= 11; most++) {
        g_autoptr(Flame) flame = flame_of((FlameView){.max_nodes = most});
        g_autofree char *kept = nodes_text(flame);
        g_assert_cmpuint(flame->nodes.count, ==, MIN(most, 10));
        g_assert_true(g_str_has_prefix(all, kept));
        g_assert_cmpuint(flame->branches[ROOT].total, ==, 95);
    }
}

static void test_zoom_spends_its_nodes_below_the_path(void) {
    g_autoptr(Flame) whole = flame_of((FlameView){.max_nodes = 100});
    const CallTree *tree = whole->tree;
    CallKey helper = call_key(tree, tree->nodes.at[whole->nodes.at[6].node].call);
    g_autofree char *zoom = g_strconcat(helper.text, ".gone", NULL);
    g_autoptr(Flame) flame = flame_of((FlameView){.max_nodes = 2, .zoom = zoom});
    assert_text(nodes_text(flame), ">helper=20 helper>idle=20 ");
    g_assert_cmpuint(flame->zoomed, ==, 1);
}

static void test_search_counts_pruned_frames_and_each_stack_once(void) {
    g_autoptr(Flame) parse = flame_of((FlameView){.max_nodes = 2, .search = "PARSE"});
    g_assert_cmpuint(parse->matched[ROOT], ==, 45);
    g_assert_cmpuint(parse->matching_functions, ==, 2);
    g_autoptr(Flame) nested = flame_of((FlameView){.max_nodes = 2, .search = "a"});
    g_assert_cmpuint(nested->matched[ROOT], ==, 75);
}

static void test_tree_past_its_limit_is_refused(void) {
    g_autoptr(Profile) profile = profile_of("cycles", STACKS);
    SingleProfile single = single_profile(profile, NULL);
    TreeShape shape = {BY_FRAME, true, .max_nodes = 10};
    g_autoptr(GError) error = NULL;
    g_autoptr(CallTree) tree = call_tree_build(&single.selection, &(Query){0}, shape, &error);
    g_assert_cmpuint(tree->nodes.count, ==, 10);
    shape.max_nodes--;
    g_assert_null(call_tree_build(&single.selection, &(Query){0}, shape, &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_BAD_SELECTION);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flame/pruning-keeps-the-heaviest-and-every-total",
                    test_pruning_keeps_the_heaviest_and_every_total);
    g_test_add_func("/flame/zoom-spends-its-nodes-below-the-path",
                    test_zoom_spends_its_nodes_below_the_path);
    g_test_add_func("/flame/search-counts-pruned-frames-and-each-stack-once",
                    test_search_counts_pruned_frames_and_each_stack_once);
    g_test_add_func("/flame/tree-past-its-limit-is-refused", test_tree_past_its_limit_is_refused);
    return g_test_run();
}
